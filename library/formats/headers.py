"""What a column's header says about it."""

import re
from functools import lru_cache

from library import text

_PRIVATE = re.compile("priv(?:at|ad|e)|secret|confidential")
_NOTE = re.compile("not[aei]|comm?ent|kommentar|remar|memo|review|^private?$")
_PERSONAL = re.compile(
    "^my(?!st|th)|^(?:read|comments?|spoiler|pace|price|copies|fromwhere|circulation|bcid)$|read(?:count|ing|status)"
    "|timesread|dates?read|lastread|start|began|finish|completed|progress|rating$|review|owned|purchase|acquired"
    "|condition|recommended|lending|shelves|favou?rite|characters$|characterdevelopment|plotdriven"
    "|wishlist|upnext|loaned|borrow|statushidden|stoppeddate"
)


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """Reduces a header to what it is compared by: the same for "Date Added", "date_added" and "DATEADDED"."""
    return re.sub(r"""[\s_\-‐-―.,:;/()\[\]*?!'"\ufeff\u200b]""", "", text.plain(text.storable(name[:200])))


@lru_cache(maxsize=1024)
def is_private(header: str) -> bool:
    """Whether the column holds private notes, which stay out because the catalogue is shared."""
    key = column_key(header).lstrip("#")
    return bool(_PRIVATE.search(key) and _NOTE.search(key))


@lru_cache(maxsize=1024)
def is_personal(header: str) -> bool:
    """Whether the column is about the file's owner, as "Read Count" is, rather than about the book."""
    key = column_key(header).lstrip("#")
    return bool(_PERSONAL.search(key)) and not key.startswith(("average", "avg"))


def shown(cell: str) -> str:
    """Puts a header or another cell on one line to be quoted. One that is too long is cut, and fails nothing."""
    return text.one_line(cell.strip()[: text.LONGEST_LINE])
