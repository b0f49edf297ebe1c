"""What a tag that an entry names is called in a replay, where other renames and merges stand than did then."""

from typing import NamedTuple

from library.journal.replay.stretch import Stretch
from library.tags import identity


class Move(NamedTuple):
    """A rename, or one tag's part in a merge."""

    change: int
    old: str  # as the replay calls it
    new: str
    recorded_old: str
    is_rename: bool
    is_played: bool


class Naming:
    def __init__(self, stretch: Stretch) -> None:
        self._stretch = stretch
        self.moves: list[Move] = []
        self._in_doubt: set[str] = set()  # identities; any other tag is called the same in every replay

    def add(self, move: Move) -> None:
        self.moves.append(move)
        if not move.is_played or self._stretch.was_ever_undone(move.change):
            self._in_doubt |= {identity(move.old), identity(move.new)}

    def first(self, moves: int) -> "Naming":
        """The naming as it was after that many moves."""
        earlier = Naming(self._stretch)
        earlier.moves, earlier._in_doubt = self.moves[:moves], self._in_doubt
        return earlier

    def now(self, name: str, revision: int) -> str:
        """The replay's name for a tag that was called so at that revision.

        Rename scifi to SF, tag a book SF, and leave the rename out: the book gets scifi.
        """
        if identity(name) not in self._in_doubt:
            return name
        start = 0
        for place, move in reversed(list(enumerate(self.moves, 1))):
            was_given = move.is_rename and _same(move.new, name)
            if (was_given or _same(move.recorded_old, name)) and self._stretch.stood(move.change, revision):
                if was_given and not move.is_played:
                    return self.at_the_end(move.old, place)
                start = place
                break
        for place, move in enumerate(self.moves[start:], start + 1):
            if move.is_played and _same(move.old, name) and not self._stretch.stood(move.change, revision):
                return self.at_the_end(move.new, place)
        return name

    def with_parts(self, name: str, revision: int) -> list[str]:
        """The replay's name for a tag, and the tags that were merged into it then but are not in the replay.

        Merge scifi into SF, take SF off a book, and leave the merge out: the book loses scifi.
        """
        parts = [self.now(name, revision)]
        group = {identity(parts[0])}
        for move in reversed(self.moves if self._in_doubt else []):
            is_left_out = not (move.is_played or move.is_rename) and self._stretch.stood(move.change, revision)
            if identity(move.new) in group and (move.is_played or is_left_out):
                group.add(identity(move.old))
                parts += [move.old] * is_left_out
        return parts

    def at_the_end(self, name: str, moves_so_far: int) -> str:
        """Follows a tag through the renames and merges that were played after those."""
        for move in self.moves[moves_so_far:]:
            if move.is_played and _same(move.old, name):
                name = move.new
        return name


def _same(one: str, other: str) -> bool:
    return identity(one) == identity(other)
