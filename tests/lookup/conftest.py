import pytest
from django.core.cache import cache

from library.lookup import job, pacing
from tests.support.open_library import OpenLibrary


@pytest.fixture
def open_library(settings, monkeypatch):
    """The stand-in, which this process asks without its usual pauses."""
    monkeypatch.setattr(pacing.SEARCHES, "seconds", 0.001)
    monkeypatch.setattr(pacing.COVERS, "seconds", 0.001)
    monkeypatch.setattr(job, "SECONDS_BEFORE_RETRIES", (0, 0, 0))
    cache.clear()
    with OpenLibrary() as stand_in:
        settings.OPENLIBRARY_URL = settings.COVERS_URL = stand_in.url
        yield stand_in
