"""What readers are called."""

from typing import Any

from library import sql
from library.models import Catalogue
from library.models.journal import new_token

# An account's name comes last, and so replaces that of an owner who has none.
_NAMES = """SELECT owner_reader, 'The owner', 0 FROM library_catalogue
    UNION ALL SELECT reader, username, 1 FROM library_account ORDER BY 3"""


def reader_names() -> dict[str, str]:
    """The name of each reader whose readings are shown. That of a deleted account is not among them."""
    return {reader: name for reader, name, _ in sql.rows(_NAMES)}


def outdate_snapshots(update_fields: frozenset[str] | None = None, **_: Any) -> None:
    """Makes all that is cached by snapshot miss once an account is added, renamed or deleted, which no entry says."""
    if update_fields is None or "username" in update_fields:
        Catalogue.objects.update(links_stamp=new_token())
