"""The title of a book that is known only by its ISBN. Look-ups and imports treat it as an empty field."""

import re

QUERY = 'title:"untitled isbn"'  # finds these books
_TITLE = re.compile("Untitled, ISBN [0-9]{13}")


def title_for(isbn: str) -> str:
    return f"Untitled, ISBN {isbn}"


def is_untitled(title: str) -> bool:
    return bool(_TITLE.fullmatch(title))
