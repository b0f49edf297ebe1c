"""Reading statuses as other apps and people word them."""

from library import tags
from library.formats.headers import column_key

_WORDINGS = {column_key(status): status for status in tags.STATUSES} | {
    "wanttoread": "to-read",
    "toberead": "to-read",
    "tbr": "to-read",
    "reading": "currently-reading",
    "finished": "read",
    "readbutunowned": "read",
    "dnf": "did-not-finish",
    "onhold": "paused",
}
# Which one counts, where a book is tagged with several.
PRECEDENCE = ("read", "did-not-finish", "paused", "currently-reading", "to-read")


def meant_by(wording: str) -> str:
    """The status that a status column's text stands for, or nothing."""
    return _WORDINGS.get(column_key(wording), "")
