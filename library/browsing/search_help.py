"""The search terms, such as `author:`, that the search box and its tips list. They come from the table of fields."""

from library.fields import SEARCHED
from library.fields.field import Kind
from library.query.tree import TERM_NAMES


def terms_other_than_tag() -> str:
    """The terms after which the search box completes no tag or group."""
    return "|".join(name for name in TERM_NAMES if name not in ("tag", "my", "group"))


def other_text_terms(shown: str, is_signed_in: bool) -> list[str]:
    """Names the terms that take text, but for the one that the help shows."""
    kinds = {field.term: field.kind for field in SEARCHED.values() if is_signed_in or not field.needs_sign_in}
    return [f"{term}:" for term, kind in kinds.items() if term != shown and (kind.has_words or kind is Kind.ISBN)]


def other_range_terms(shown: str) -> list[str]:
    """Gives an example of each term that takes a number, but for the one that the help shows."""
    return [field.search.split()[0] for term, field in SEARCHED.items() if field.kind.is_number and term != shown]
