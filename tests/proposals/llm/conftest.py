import pytest

from library.proposals.llm import job
from tests.support.language_model import KEY, MODEL, LanguageModel


@pytest.fixture
def service(catalogue, settings, monkeypatch):
    """The stand-in, which this process asks without its usual pauses."""
    monkeypatch.setattr(job, "SECONDS_BEFORE_RETRIES", (0,))
    with LanguageModel({f"Book {number}": "fiction; fantasy" for number in range(100)}) as stand_in:
        settings.LLM_URL, settings.LLM_MODEL, settings.LLM_KEY = stand_in.url, MODEL, KEY
        yield stand_in
