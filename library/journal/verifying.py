"""Works out from the journal alone what Redis should hold, and compares."""

from array import array
from collections import Counter, defaultdict
from itertools import islice

import numpy as np

from library import tags
from library.index import audit, state
from library.index.bookset import Ids
from library.index.connection import Moved
from library.index.snapshot import Snapshot
from library.journal.catch_up import catch_up
from library.journal.reading import read
from library.models import Book, Entry

MOST_REPORTED = 50


def verify() -> list[str]:
    """The differences, as sentences. Being behind the journal is not one: Redis catches up first."""
    catch_up()
    return read(_differences)


def _differences(snapshot: Snapshot) -> list[str]:
    expected = _replay(snapshot)
    found = list(islice(audit.differences(expected), MOST_REPORTED))
    if state.current().stamp != snapshot.stamp:
        raise Moved
    stored = np.fromiter(Book.objects.order_by("id").values_list("id", flat=True).iterator(), np.int64)
    if not np.array_equal(stored, expected.books):
        found.append("The database's books are not those of the journal")
    return found


def _replay(snapshot: Snapshot) -> audit.Expected:
    # Entries hold exact differences, so a pair exists if it was mentioned an odd number of times.
    own: dict[str, array[int]] = defaultdict(lambda: array("q"))
    inherited: dict[str, array[int]] = defaultdict(lambda: array("q"))
    actions = {"add": (1, own), "inherit": (1, inherited), "remove": (-1, own), "disinherit": (-1, inherited)}
    book_mentions = array("q")
    counts: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    entries = Entry.objects.filter(revision__lte=snapshot.revision).order_by("revision")
    for tagging in entries.values_list("tagging", flat=True).iterator(chunk_size=50):
        book_mentions.extend([*tagging.get("created", ()), *tagging.get("deleted", ())])
        for action, (sign, pairs) in actions.items():
            for spelling, books in tagging.get(action, ()):
                identity = tags.identity(spelling)
                if not counts[identity]:
                    spellings[identity] = spelling
                counts[identity] += sign * len(books)
                pairs[identity].extend(books)
        spellings |= {tags.identity(spelling): spelling for spelling in tagging.get("respell", ())}
    in_use = +counts
    return audit.Expected(
        highest_book=snapshot.highest_book,
        books=_odd_ones(book_mentions),
        members={identity: _odd_ones(own[identity]) for identity in in_use},
        inherited={identity: books for identity, seen in inherited.items() if len(books := _odd_ones(seen))},
        spellings={identity: spellings[identity] for identity in in_use},
    )


def _odd_ones(mentions: "array[int]") -> Ids:
    ids, times = np.unique(np.array(mentions, np.int64), return_counts=True)
    return np.compress(times % 2 == 1, ids)
