"""The stored proposals, as pages and the API see them. This imports neither scipy nor the sentence model.

`job` works them out in the job worker. What it stored may be behind the library, so each read filters it by the present
state. Call `ask_for` outside `read`, since it may start a job.
"""

import time
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import NamedTuple

import numpy as np
from django.utils import timezone

from library import sql, text
from library.errors import Unavailable
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.jobs import queue
from library.journal import head
from library.journal.copies import ProcessCopy
from library.journal.reads import acting_now, read
from library.journal.vocabulary import vocabulary_at
from library.models import Book, Job, ScoredTag
from library.proposals import scope
from library.proposals.contradictions import Scored, without_contradictions
from library.proposals.llm import answers
from library.proposals.model.nearest import latest_embedding
from library.proposals.topics import is_proposed, proposable_topic, topic_for

KIND = "propose"
MOST_CANDIDATES = 240
ID, SCORE = np.dtype("<u4"), np.dtype("<f2")
ANSWERED = 100  # the score of a language model's answer, above any of ours
SECONDS_OF_WAITING, SECONDS_BETWEEN_POLLS = 25, 0.1
RETRY_AFTER = timedelta(minutes=1)
QUIET_SECONDS = 10
MOST_BOOKS_UNASKED = 30_000  # to stay under 1 GB: 20,000 books with descriptions take up to half of that


class Candidate(NamedTuple):
    book: int
    is_likely: bool
    reason: str


_stored = ProcessCopy[dict[str, Scored]]()
_proposed = ProcessCopy[dict[str, BookSet]]()


def proposed(snapshot: Snapshot) -> dict[str, BookSet]:
    """The books for which each tag is proposed now, by spelling. The tag with the most books is first."""
    return _proposed.at(snapshot, lambda old, since: _filtered(snapshot), depends_on=version())


def largest_first(by_tag: Mapping[str, BookSet]) -> dict[str, BookSet]:
    """Orders the tags by their number of books and then by name, and drops those that have none."""
    in_order = sorted(by_tag, key=lambda tag: (-len(by_tag[tag]), text.plain(tag)))
    return {tag: by_tag[tag] for tag in in_order if by_tag[tag]}


def proposed_for(snapshot: Snapshot, books: Iterable[int]) -> dict[int, list[str]]:
    """The tags that are proposed now for each of these books."""
    found: dict[int, list[str]] = {book: [] for book in books}
    ids = np.array([book for book in found if book <= snapshot.highest_book], np.int64)
    for tag, among in proposed(snapshot).items():
        for book in ids[among.contains(ids)].tolist():
            found[book].append(tag)
    return found


def candidates(snapshot: Snapshot, tag: str) -> list[Candidate] | None:
    """The best books for any typed tag, less those answered since they were worked out. None until they are."""
    identity = proposable_topic(snapshot, tag).identity
    stored = ScoredTag.objects.filter(tag=identity).values_list("candidates", flat=True).first()
    if stored is None:
        return None
    [unanswered] = _unanswered(snapshot, [identity])
    decided = answers.decided(snapshot).get(identity, ((), ()))
    given, denied = (BookSet.from_ids(ids, snapshot.highest_book) for ids in decided)
    ids = np.array([book for book, _, _ in stored], np.int64)
    is_open, is_denied = (unanswered - given).contains(ids), denied.contains(ids)
    first = (given & unanswered).first(MOST_CANDIDATES).tolist()
    ours = [
        Candidate(book, is_likely and not is_denied[place], reason)
        for place, (book, is_likely, reason) in enumerate(stored)
        if is_open[place]
    ]
    found = [Candidate(book, True, "the language model's answer") for book in first] + ours
    return sorted(found, key=lambda each: not each.is_likely)


def version() -> str:
    """A text that changes whenever the proposals may have changed without a write to the journal."""
    return f"{_rows_version()}-{answers.version()}"


def ask_for(tag: str = "") -> bool:
    """Says whether what is stored for this tag, or for all, is fresh. If not, it starts the job."""
    identity = read(lambda snapshot: proposable_topic(snapshot, tag).identity) if tag else ""
    if ScoredTag.objects.filter(tag=identity, inputs=inputs_at(head.latest())).exists():
        return True
    jobs = queue.jobs_of(KIND)
    if not jobs.working().filter(arguments__tag=tag).exists() and not failure():
        with head.write_lock():
            if not jobs.working().filter(arguments__tag=tag).exists():
                jobs.exclude(state=Job.State.WORKING).delete()
                queue.start(KIND, None, tag=tag)
    return False


def wait_for(tag: str = "") -> None:
    """Like `ask_for`, but waits for the job. Raises Unavailable if it fails or takes too long.

    A visitor who is not signed in gets what is stored, and can neither start the job nor hold a thread.
    """
    deadline = time.monotonic() + SECONDS_OF_WAITING
    if not acting_now() or ask_for(tag):
        return
    # Not until they are fresh, which in a library that others keep writing to they might never be.
    while queue.jobs_of(KIND).working().filter(arguments__tag=tag).exists():
        if time.monotonic() > deadline:
            raise Unavailable("The proposals are still being worked out: try again in a moment.")
        time.sleep(SECONDS_BETWEEN_POLLS)
    if error := failure():
        raise Unavailable(f"The proposals could not be worked out. {error}")


def wait_for_book(book: Book) -> None:
    """Waits for the job if this book was added or edited since it last ran. If only others were, it just starts it."""
    if book.revision > _last_inputs()[0]:
        wait_for()
    elif acting_now():
        ask_for()


def failure() -> str:
    """Why the job failed, if it just has. It is not started again meanwhile."""
    failed = queue.jobs_of(KIND).filter(state=Job.State.FAILED, started__gt=timezone.now() - RETRY_AFTER)
    return failed.values_list("error", flat=True).last() or ""


def inputs_at(snapshot: Snapshot) -> str:
    """A text that changes whenever anything that the scores depend on does. It starts with the revision."""
    return f"{snapshot.version}-{latest_embedding()}"


class ProposalTrigger:
    """Starts the job once books were added or changed, and all is quiet. The worker calls `check` once a second."""

    def __init__(self) -> None:
        self.seen, self.due = "", float("inf")

    def check(self) -> None:
        if (inputs := inputs_at(head.latest())) != self.seen:
            self.seen, self.due = inputs, time.monotonic() + QUIET_SECONDS
        if time.monotonic() < self.due or Job.objects.working().exists():
            return
        self.due = float("inf")
        revision, embedding = _last_inputs()
        has_news = embedding != latest_embedding() or Book.objects.filter(revision__gt=revision).exists()
        if has_news and not Book.objects.order_by()[MOST_BOOKS_UNASKED:].exists():
            ask_for()


def _last_inputs() -> tuple[int, int]:
    """The revision and the latest embedding from which all tags were last scored."""
    last = ScoredTag.objects.filter(tag="").values_list("inputs", flat=True).first() or "0-0"
    revision, *_, embedding = last.split("-")
    return int(revision), int(embedding)


def _rows_version() -> str:
    [(last, count)] = sql.rows("SELECT max(id), count(*) FROM library_scoredtag")
    return f"{last}.{count}"


def _filtered(snapshot: Snapshot) -> dict[str, BookSet]:
    """The stored proposals, less those that were answered since, or that contradict a tag or a better proposal."""
    vocabulary = vocabulary_at(snapshot)
    scored = _stored.refreshed(lambda old: old or _load(), depends_on=(snapshot.catalogue, _rows_version()))
    scored = {tag: each for tag, each in _with_answers(snapshot, scored).items() if is_proposed(vocabulary, tag)}
    agreeing, known = without_contradictions(snapshot, scored), snapshot.describe(scored)
    found = {
        known[tag].tag if tag in known else scored[tag].spelling: agreeing[tag] & unanswered
        for tag, unanswered in zip(scored, _unanswered(snapshot, list(scored)), strict=True)
    }
    return largest_first(found)


def _load() -> dict[str, Scored]:
    rows = ScoredTag.objects.exclude(tag="").order_by("tag").values_list("tag", "spelling", "books", "scores")
    return {
        tag: Scored(spelling, np.frombuffer(books, ID).astype(np.int64), np.frombuffer(scores, SCORE).astype("f"))
        for tag, spelling, books, scores in rows
    }


def _with_answers(snapshot: Snapshot, ours: dict[str, Scored]) -> dict[str, Scored]:
    """A language model's answers take the place of our scores, for the books and tags that it was asked about."""
    found = dict(ours)
    for tag, (given, denied) in answers.decided(snapshot).items():
        spelling, books, scores = ours.get(tag) or (topic_for(snapshot, tag).tag, given[:0], np.zeros(0, "f"))
        kept = ~np.isin(books, np.concatenate([given, denied]))
        answered = np.full(len(given), ANSWERED, "f")
        found[tag] = Scored(spelling, np.concatenate([books[kept], given]), np.concatenate([scores[kept], answered]))
    return {tag: each for tag, each in found.items() if len(each.books)}


def _unanswered(snapshot: Snapshot, tags: list[str]) -> list[BookSet]:
    """For each tag, the books that neither have it nor were refused it."""
    every = snapshot.all_books()
    return [
        every - holders - scope.refused(snapshot, tag)
        for tag, holders in zip(tags, snapshot.books_of_each(tags), strict=True)
    ]
