"""The steps that the page, the job and the command share: which books to ask about, and keeping what was answered."""

from collections.abc import Sequence
from dataclasses import dataclass

from library import text
from library.errors import InvalidInput
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal import head
from library.journal.reads import read
from library.journal.vocabulary import vocabulary_at
from library.models import Account, LlmAnswer
from library.operations.groups import sort_tags
from library.proposals import scope, store
from library.proposals.guesses import GuessTarget
from library.proposals.llm.question import Choice, choices
from library.proposals.llm.reply import Reply, read_reply
from library.proposals.topics import is_proposed, proposable_topic
from library.query.tree import Query
from library.search.matching import matching
from library.text.tags import identity


@dataclass
class Tally:
    """Counts the books that some replies answered for, and the lines and tags that were dropped."""

    answered: int = 0
    not_known: int = 0
    unknown_tags: int = 0
    wrong_books: int = 0
    other_lines: int = 0
    cut_off: int = 0
    waiting: str = ""  # why the job waits, while it does

    def add(self, reply: Reply) -> "Tally":
        self.answered += len(reply.books)
        self.not_known += sum(places is None for places in reply.books.values())
        self.unknown_tags += reply.unknown_tags
        self.wrong_books += reply.wrong_books
        self.other_lines += reply.other_lines
        self.cut_off += reply.is_cut_off
        return self

    def __str__(self) -> str:
        said = f"Kept answers for {text.counted(self.answered, 'book')}"
        said += f", {self.not_known:,} of which the model does not know." if self.not_known else "."
        return " ".join(filter(None, [said, self.dropped]))

    @property
    def dropped(self) -> str:
        counts = [
            (self.unknown_tags, "unknown tag", ""),
            (self.wrong_books, "line with a wrong id or title", "lines with a wrong id or title"),
            (self.other_lines, "line of other text", "lines of other text"),
            (self.cut_off, "line that was cut off", "lines that were cut off"),
        ]
        listed = ", ".join(text.counted(*each) for each in counts if each[0])
        return f"Dropped {listed}." if listed else ""


def books_in_scope(snapshot: Snapshot, query: Query, tag: str = "", *, is_for_all: bool = False) -> BookSet:
    """The matches that have no genre or topic. For one tag, those that neither have it nor were refused it."""
    if not tag:
        return GuessTarget(query, is_for_all).covered(snapshot)
    name = proposable_topic(snapshot, tag).identity
    return matching(snapshot, query) - snapshot.books_including_nested([name]) - scope.refused(snapshot, name)


def latest_answer() -> int:
    return LlmAnswer.objects.order_by("-id").values_list("id", flat=True).first() or 0


def unanswered(snapshot: Snapshot, books: Sequence[int], tag: str = "", since: int = 0) -> list[int]:
    """The books with no answer later than the one whose id is `since`, about this tag or about all.

    Those that never had one come first, and then the longest ago, so that asking again in batches gets round to all.
    """
    vocabulary, last = vocabulary_at(snapshot), dict[int, int]()
    rows = LlmAnswer.objects.all() if tag else LlmAnswer.objects.filter(is_for_one_tag=False)
    for answer in rows.order_by("id").iterator(200):
        if not tag or vocabulary.resolve(tag) in map(vocabulary.resolve, answer.asked):
            last |= {book: answer.id for book, _ in answer.books}
    for gone in vocabulary.merged_books.keys() & last.keys():
        last.setdefault(vocabulary.book_now(gone), last[gone])
    return sorted((book for book in books if last.get(book, 0) <= since), key=lambda book: last.get(book, 0))


def checked_choices(snapshot: Snapshot, tag: str) -> list[Choice]:
    if not (among := choices(snapshot, tag)):
        raise InvalidInput("No group of tags is proposed, so there is nothing to ask. See Tags → Groups.")
    return among


def groups_for(snapshot: Snapshot, tag: str) -> list[str]:
    """The proposed groups that a tag must go into one of, the likeliest first. Empty if it is in one already."""
    vocabulary = vocabulary_at(snapshot)
    if not tag or is_proposed(vocabulary, vocabulary.resolve(tag)):
        return []
    if not (groups := [group.name for group in vocabulary.groups.values() if group.is_proposed]):
        raise InvalidInput("No group of tags is proposed, so this tag never would be. See Tags → Groups.")
    return sorted(groups, key=lambda group: group != "Genre")


def present_group(snapshot: Snapshot, tag: str) -> str:
    vocabulary = vocabulary_at(snapshot)
    key = vocabulary.group_of.get(vocabulary.resolve(tag))
    return vocabulary.groups[key].name if key else ""


def make_proposed(account: Account | None, tag: str, group: str) -> str:
    """Puts a tag into a proposed group, and gives that group's name, or nothing if the tag was in one already.

    A tag that is in some other group is moved only if `group` says where to.
    """
    groups, present = read(lambda snapshot: (groups_for(snapshot, tag), present_group(snapshot, tag)))
    if not groups:
        return ""
    named = [each for each in groups if identity(each) == identity(group)]
    if not named and (group or present):
        raise InvalidInput(f"{text.quoted(tag)} needs a group that is proposed: choose among {', '.join(groups)}.")
    sort_tags(account, [tag], chosen := (named or groups)[0])
    return chosen


def keep(reply: Reply, among: Sequence[Choice], revision: int, model: str = "") -> None:
    """Stores a reply, under the write lock. `revision` is the one at which the choices were read."""
    if reply.books:
        LlmAnswer.objects.create(
            model=model,
            revision=revision,
            asked=[choice.tag for choice in among],
            is_for_one_tag=len(among) == 1,
            books=list(reply.books.items()),
        )


def keep_pasted(account: Account | None, said: str, tag: str = "", group: str = "", shown: Sequence[str] = ()) -> Tally:
    """Stores an answer that a person fetched. `shown` are the tags that its question had, if that is known."""

    def still_asked(snapshot: Snapshot) -> tuple[list[Choice], int]:
        among, then = checked_choices(snapshot, tag), set(map(vocabulary_at(snapshot).resolve, shown))
        return [each for each in among if not then or identity(each.tag) in then], snapshot.revision

    among, revision = read(still_asked)
    tally = Tally().add(reply := read_reply(said, among))
    if not reply.books:
        raise InvalidInput(
            f"That has no answer to this question. Its lines should read “id | title | tags”. {tally.dropped}".strip()
        )
    make_proposed(account, tag, group)
    with head.write_lock():
        keep(reply, among, revision)
    store.ask_for()
    return tally
