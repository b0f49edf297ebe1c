"""Which changes stand undone. This is the one place that works it out."""

from library.models import Change


class Undos:
    """Every undo so far. An original change, its undo, the undo of that and so on form a chain."""

    def __init__(self) -> None:
        undos = Change.objects.exclude(undoes=None).order_by("id").values_list("id", "undoes")
        self.targets: dict[int, int] = {undo: target for undo, target in undos if target}  # oldest first
        self._undo_of = {target: undo for undo, target in self.targets.items()}

    def original(self, change: int) -> int:
        """The change at the start of this one's chain."""
        while change in self.targets:
            change = self.targets[change]
        return change

    def chain(self, change: int) -> list[int]:
        """The change and all that follow it in its chain."""
        chain = [change]
        while chain[-1] in self._undo_of:
            chain.append(self._undo_of[chain[-1]])
        return chain

    def undone_by(self, change: int) -> int | None:
        """The undo that keeps this change undone, or None while it stands."""
        chain = self.chain(change)
        return None if len(chain) % 2 else chain[-1]

    def undone(self) -> set[int]:
        return set(filter(self.undone_by, self._undo_of))
