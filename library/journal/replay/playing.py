"""Plays a stretch's original changes again, leaving out those that do not stand."""

from array import array
from bisect import insort
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from copy import copy, deepcopy
from functools import partial
from typing import Any, NamedTuple

from library.journal.replay.journal_range import Step, Stretch
from library.journal.replay.state import World
from library.journal.vocabulary import Kind, Pair
from library.models import SourceId
from library.query import tree
from library.query.parser import parse
from library.text.tags import identity

# Whether a book has an id, for only those that change during the stretch.
Held = dict[int, dict[str, bool]]


class _Edit(NamedTuple):
    change: int
    is_undo: bool
    book: int
    lost: list[str]
    gained: list[str]
    merged_into: int | None = None


class SourceIds:
    """An id has one book, so a merge of books is played as a move of whichever ids the replay has given them.

    Merge B into A, then A into C, and leave the first merge out: B has its id, and C gets only A's.
    """

    def __init__(self, stretch: Stretch) -> None:
        self._stretch = stretch
        self._edits: list[_Edit] = []

    def note(self, step: Step) -> None:
        """Takes the stretch's next step."""
        for book, changes in step.records.get("edited", ()):
            if book in step.books and "source_ids" in changes:
                self._edits.append(_Edit(step.change, step.is_undo, book, *changes["source_ids"]))
        if merged := self._stretch.book_merges.get(step.change):
            deleted = step.books.intersection(step.tagging.get("deleted", ()))
            for book, record in self._stretch.deleted_records(dict.fromkeys(deleted, step.revision)).items():
                self._edits.append(_Edit(step.change, False, book, record["source_ids"], [], merged[book]))

    def outcomes(self, *each: Callable[[int, int], bool]) -> Iterator[Held]:
        """Plays the stretch once for each way of telling whether a change stands for a book."""
        start = self._wound_back()
        moved = {(edit.change, name) for edit in self._edits if edit.merged_into for name in edit.lost}
        for stands in each:
            held = deepcopy(start)
            for change, is_undo, book, lost, gained, merged_into in self._edits:
                if is_undo or not stands(change, book):
                    continue
                if merged_into:
                    names = SourceId.lasting(name for name, has_it in held[book].items() if has_it)
                    held[book] |= dict.fromkeys(names, False)
                    held[merged_into] |= dict.fromkeys(names, True)
                else:
                    held[book] |= dict.fromkeys(lost, False)
                    held[book] |= {name: True for name in gained if (change, name) not in moved}
            yield held

    def _wound_back(self) -> Held:
        held: Held = defaultdict(dict)
        merged_with: dict[str, int] = {}  # the book that had each id at its last merge so far
        for edit in reversed(self._edits):
            held[edit.book] |= dict.fromkeys(edit.gained, False) | dict.fromkeys(edit.lost, True)
            for name in edit.lost if edit.merged_into else ():
                if (later := merged_with.get(name, edit.book)) != edit.book:
                    held[later][name] = False
                merged_with[name] = edit.book
        return held


class Lives:
    """Who added, worked on and deleted some books during a stretch. It can be asked only about those."""

    def __init__(self, stretch: Stretch, books: set[int]) -> None:
        # A change for each book id, or 0. A dict would take 70 MB for an import of a million.
        self._added_by = array("q", [0]) * (max(books, default=0) + 1)
        self._deleted_by: dict[int, list[int]] = defaultdict(list)
        self._stretch = stretch
        self._last_deleted_at: dict[int, int] = {}  # a revision
        self._worked_on_by: dict[int, set[int]] = defaultdict(set)
        # In use although no standing change accounts for them, as the first release's undo could leave them.
        self._adopted: set[int] = set()
        self.source_ids = SourceIds(stretch)
        for step in stretch.steps(books):
            self.source_ids.note(step)
            created, deleted = (step.books.intersection(step.tagging.get(what, ())) for what in ("created", "deleted"))
            self._last_deleted_at |= dict.fromkeys(deleted, step.revision)
            # A look-up is nobody's work, so it keeps no book whose import is undone.
            if step.is_undo or stretch.is_by_name(step.change) or step.change in stretch.look_ups:
                continue
            for book in created:
                self._added_by[book] = step.change
            worked_on = step.worked_on() if step.books - created - deleted else set()
            for book in (worked_on | deleted) - created:
                if self._added_by[book] not in (0, step.change):
                    if not self.exists(book, partial(stretch.stood, revision=step.revision)):
                        self._adopted.add(book)
                    if book not in deleted:
                        self._worked_on_by[book].add(step.change)
                if book in deleted:
                    self._deleted_by[book].append(step.change)

    def was_added_by(self, change: int, book: int) -> bool:
        return self._added_by[book] == change

    def was_deleted_by(self, change: int, book: int) -> bool:
        return change in self._deleted_by.get(book, ())

    def last_records(self, books: Iterable[int]) -> dict[int, dict[str, Any]]:
        """Reads how each of these books was when it was last deleted, if it ever was."""
        revisions = {book: self._last_deleted_at[book] for book in books if book in self._last_deleted_at}
        return self._stretch.deleted_records(revisions)

    def exists(self, book: int, stands: Callable[[int], bool]) -> bool:
        """Whether the book exists if just those changes stand. Work on a book outlives the undoing of its adding."""
        if any(map(stands, self._deleted_by.get(book, ()))):
            return False
        if not self._added_by[book] or book in self._adopted:
            return True
        return stands(self._added_by[book]) or any(map(stands, self._worked_on_by.get(book, ())))


class Move(NamedTuple):
    """A rename, or one tag's part in a merge."""

    change: int
    old: str  # as the replay calls it
    new: str
    recorded_old: str
    is_rename: bool
    is_played: bool


Placed = tuple[int, Move]  # the first move has place 1


class Naming:
    def __init__(self, stretch: Stretch) -> None:
        self._stretch = stretch
        self.moves = 0
        self._in_order: list[Move] = []
        self._in_doubt: set[str] = set()  # identities; any other tag is called the same in every replay
        # The moves by identity, as one merge can make thousands: those from a tag, those to it, and those that
        # took or gave its name when they were recorded.
        self._from: dict[str, list[Placed]] = defaultdict(list)
        self._to: dict[str, list[Placed]] = defaultdict(list)
        self._naming: dict[str, list[Placed]] = defaultdict(list)

    def add(self, move: Move) -> None:
        self.moves += 1
        self._in_order.append(move)
        self._from[identity(move.old)].append((self.moves, move))
        self._to[identity(move.new)].append((self.moves, move))
        for name in (move.recorded_old, move.new) if move.is_rename else (move.recorded_old,):
            self._naming[identity(name)].append((self.moves, move))
        if not move.is_played or self._stretch.was_ever_undone(move.change):
            self._in_doubt |= {identity(move.old), identity(move.new)}

    def first(self, moves: int) -> "Naming":
        """The naming as it was after that many moves, only for reading."""
        earlier = copy(self)
        earlier.moves = moves
        return earlier

    def since(self, moves: int) -> list[Move]:
        """The moves that came after that many."""
        return self._in_order[moves : self.moves]

    def now(self, name: str, revision: int) -> str:
        """The replay's name for a tag that was called so at that revision.

        Rename scifi to SF, tag a book SF, and leave the rename out: the book gets scifi.
        """
        if identity(name) not in self._in_doubt:
            return name
        start = 0
        for place, move in reversed(self._among(self._naming, name)):
            if self._stretch.stood(move.change, revision):
                if move.is_rename and identity(move.new) == identity(name) and not move.is_played:
                    return self.at_the_end(move.old, place)
                start = place
                break
        for place, move in self._among(self._from, name, after=start):
            if move.is_played and not self._stretch.stood(move.change, revision):
                return self.at_the_end(move.new, place)
        return name

    def with_parts(self, name: str, revision: int) -> list[str]:
        """The replay's name for a tag, and the tags that were merged into it then but are not in the replay.

        Merge scifi into SF, take SF off a book, and leave the merge out: the book loses scifi.
        """
        parts = [self.now(name, revision)]
        group = {identity(parts[0])}
        pending = self._among(self._to, parts[0]) if self._in_doubt else []
        while pending:
            place, move = pending.pop()
            is_left_out = not (move.is_played or move.is_rename) and self._stretch.stood(move.change, revision)
            parts += [move.old] * is_left_out
            if (move.is_played or is_left_out) and identity(move.old) not in group:
                group.add(identity(move.old))
                for earlier in self._among(self._to, move.old):
                    if earlier[0] < place:
                        insort(pending, earlier)
        return parts

    def at_the_end(self, name: str, moves_so_far: int) -> str:
        """Follows a tag through the renames and merges that were played after those."""
        while later := [each for each in self._among(self._from, name, after=moves_so_far) if each[1].is_played]:
            moves_so_far, move = later[0]
            name = move.new
        return name

    def _among(self, index: dict[str, list[Placed]], name: str, after: int = 0) -> list[Placed]:
        return [each for each in index.get(identity(name), ()) if after < each[0] <= self.moves]


class Replay:
    def __init__(self, stretch: Stretch, lives: Lives, world: World, stands: Callable[[int], bool]) -> None:
        self._stretch, self._lives, self._stands = stretch, lives, stands
        self.world, self.naming = world, Naming(stretch)
        self._moves_before: dict[int, int] = {}  # by revision

    def play(self, steps: Iterable[Step]) -> "Replay":
        for step in steps:
            self._moves_before[step.revision] = self.naming.moves
            if step.is_undo:
                continue
            if step.change in self._stretch.moved_up:
                self._play_moving_up(step)
            elif step.change not in self._stretch.moves:
                self._play_books(step)
                self._play_links(step)
            elif not step.books:
                self._play_moves(step)
        return self

    def final_name(self, name: str, step: Step) -> str:
        """What a tag that a step names is called once all has been played."""
        if not self.naming.moves:
            return name
        earlier = self.naming.first(self._moves_before[step.revision])
        return self.naming.at_the_end(earlier.now(name, step.revision), earlier.moves)

    def _play_books(self, step: Step) -> None:
        if self._stands(step.change):
            books = step.books.difference(step.tagging.get("deleted", ()))
        else:  # A book that outlives its adding stays as it was added, but for the readings that came with it.
            books = {book for book in step.books if self._lives.was_added_by(step.change, book)}
        if not books:
            return
        for spelling, losing in step.tags("remove"):
            for name in self.naming.with_parts(spelling, step.revision):
                self.world.untag(name, losing & books)
        for spelling, gaining in step.tags("add"):
            if gaining & books:
                self.world.tag(self.naming.now(spelling, step.revision), gaining & books)
        self.world.edit(step, books, is_forwards=True, with_readings=self._stands(step.change))

    def _play_links(self, step: Step) -> None:
        if not self._stands(step.change):
            return
        if "respelled" in step.records:
            self.world.respelled |= {identity(new): new for _, new in step.records["respelled"]}
            return
        parts = partial(self.naming.with_parts, revision=step.revision)
        for pair in step.links("unlinked"):
            self.world.unlink(self._rules_meant(pair, parts) if pair.kind == Kind.RULE else pair.under_each(parts))
        for spelling in step.records.get("deleted_tags", ()):
            for name in parts(spelling):
                self.world.delete_tag(name)
        self.world.link(pair.renamed(partial(self.naming.now, revision=step.revision)) for pair in step.links("linked"))

    def _play_moving_up(self, step: Step) -> None:
        """Plays a deletion of nested tags. Their parents get whichever books and children they have in the replay."""
        if step.books or not self._stands(step.change):
            return
        moving = [
            (self.naming.now(parent, step.revision), self.world.books_of(name), self.world.children_of(name))
            for tag, parent in step.records["moved_up"]
            for name in self.naming.with_parts(tag, step.revision)
        ]
        going = {
            identity(n) for tag in step.records["deleted_tags"] for n in self.naming.with_parts(tag, step.revision)
        }
        blocks = [pair for pair in step.links("linked") if pair.kind != Kind.PARENT]
        self._play_links(step._replace(records=step.records | {"linked": blocks}))
        for parent, books, children in moving:
            self.world.tag(parent, books)
            self.world.link(Pair(Kind.PARENT, child, parent) for child in children if identity(child) not in going)

    def _rules_meant(self, recorded: Pair, parts: Callable[[str], list[str]]) -> list[Pair]:
        """The replay's rules that a recorded one stands for.

        Make a rule of tag:scifi, merge scifi into SF, remove the rule of tag:SF, and leave the merge out: it goes.
        """
        named = [term.name for term in tree.terms(parse(recorded.target)) if isinstance(term, tree.Tag)]
        then = {identity(part): name for name in (recorded.source, *named) for part in parts(name)}
        rules = (pair for pair in self.world.links.values() if pair.kind == Kind.RULE)
        return [rule for rule in rules if rule.renamed(lambda name: then.get(identity(name), name)).key == recorded.key]

    def _play_moves(self, step: Step) -> None:
        # Unlike a new alias, a merge had books or links to move.
        is_merge = "unlinked" in step.records or step.change in self._stretch.moves_with_books
        is_rename, is_played = "renamed" in step.records, self._stands(step.change)
        for _, source, target in self._stretch.moves[step.change]:
            old = self.naming.now(source, step.revision) if is_merge else source
            new = target if is_rename else self.naming.now(target, step.revision)
            self.naming.add(Move(step.change, old, new, source, is_rename, is_played))
            if is_played and identity(old) != identity(new):
                self.world.move(old, new, is_merge=is_merge)
