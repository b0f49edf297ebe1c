import pytest
from django.core.cache import cache

from library.lookup import batch_search, rate_limits
from tests.support.open_library import OpenLibrary


@pytest.fixture
def open_library(settings, monkeypatch):
    """The stand-in, which this process asks without its usual pauses."""
    monkeypatch.setattr(rate_limits.SEARCHES, "seconds", 0.001)
    monkeypatch.setattr(rate_limits.COVERS, "seconds", 0.001)
    monkeypatch.setattr(batch_search, "SECONDS_BEFORE_RETRIES", (0, 0, 0))
    cache.clear()
    with OpenLibrary() as stand_in:
        settings.OPENLIBRARY_URL = settings.COVERS_URL = stand_in.url
        yield stand_in
