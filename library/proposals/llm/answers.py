"""Reads a language model's stored answers, following the renames and merges of tags and books since they came."""

from collections import defaultdict
from collections.abc import Iterator
from heapq import merge
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from library import sql
from library.index.bookset import Ids
from library.index.snapshot import Snapshot
from library.journal.copies import ProcessCopy
from library.journal.history import Undos
from library.journal.replay.books import BookHistories
from library.journal.replay.journal_range import JournalRange, Step
from library.journal.replay.playing import Replay
from library.journal.replay.state import ReplayState
from library.journal.vocabulary import vocabulary_at
from library.models import Entry, LlmAnswer
from library.text.tags import identity

Decided = dict[str, tuple[Ids, Ids]]
# In this order, so that the larger wins when two tags are merged.
UNASKED, NO, YES = range(3)

_copy = ProcessCopy[Decided]()


def version() -> str:
    """A text that changes whenever an answer is stored. Empty while there is none."""
    return "".join(stamp for (stamp,) in sql.rows("SELECT stamp FROM library_llmanswer ORDER BY id DESC LIMIT 1"))


def decided(snapshot: Snapshot) -> Decided:
    """By each tag's identity today: the books that the model gave it, and those that it knew and did not.

    Both are sorted, and may hold books that have been deleted.
    """
    if not (stored := version()):
        return {}
    return _copy.refreshed(lambda old: _decided(snapshot) if old is None else old, (stored, snapshot.links_stamp))


def _decided(snapshot: Snapshot) -> Decided:
    vocabulary = vocabulary_at(snapshot)
    merged = [(gone, vocabulary.book_now(gone)) for gone in vocabulary.merged_books]
    found = {}
    for tag, verdicts in _verdicts(snapshot).items():
        for gone, kept in merged:  # As in the merge itself, the book that stays keeps what it has.
            verdicts[kept], verdicts[gone] = verdicts[kept] or verdicts[gone], UNASKED
        if verdicts.any():
            found[tag] = np.flatnonzero(verdicts == YES), np.flatnonzero(verdicts == NO)
    return found


def _verdicts(snapshot: Snapshot) -> dict[str, NDArray[np.uint8]]:
    """Plays the answers and the tags' renames in the order in which they came, with undo's own replay."""
    verdicts: dict[str, NDArray[np.uint8]] = defaultdict(lambda: np.zeros(snapshot.highest_book + 1, np.uint8))
    journal = JournalRange(Entry.objects.earliest("revision").change_id, Undos())
    replay = Replay(journal, BookHistories(journal, set()), ReplayState(), journal.is_in_effect)
    steps = [step for step in journal.steps(set()) if step.change in journal.moves]
    answers = LlmAnswer.objects.filter(revision__lte=snapshot.revision).order_by("revision", "id").iterator(200)
    in_order: Iterator[Step | LlmAnswer] = merge(steps, answers, key=attrgetter("revision"))
    for item in in_order:
        if isinstance(item, Step):
            played = replay.names.move_count
            for move in replay.play([item]).names.since(played):
                old, new = identity(move.old), identity(move.new)
                if move.is_played and old != new and old in verdicts:
                    verdicts[new] = np.maximum(verdicts[new], verdicts.pop(old))
            continue
        known = [(book, places) for book, places in item.books if places is not None]
        books = np.array([book for book, _ in known], np.int64)
        tags = [verdicts[identity(replay.names.name_of(name, item.revision))] for name in item.asked]
        for tag in tags:
            tag[books] = NO
        for book, places in known:
            for place in places:
                tags[place][book] = YES
    return verdicts
