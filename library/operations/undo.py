"""Undo leaves things as if one change had not been made. It keeps every other change, and is itself a change."""

from library.errors import InvalidInput
from library.journal.draft import Draft
from library.journal.history import get_change
from library.journal.replay.stretch import Stretch
from library.journal.undos import Undos
from library.journal.writing import Outcome, write
from library.models import Account, Change
from library.operations.leftovers import leftovers
from library.operations.reversal import Reversal


def undo(account: Account | None, change_id: int) -> Outcome[str]:
    """Undoes a change, or redoes one by undoing its undo. The result says where other changes decided otherwise."""

    def plan(draft: Draft) -> str:
        undos = Undos()
        if undos.undone_by(change_id):
            raise InvalidInput("That change has been undone already.")
        original = get_change(undos.original(change_id))
        reversal = Reversal(draft, Stretch(original.pk, undos), original.pk)
        reversal.run()
        draft.undoes = undos.chain(change_id)[-1]
        draft.summary = f"{'Redid' if reversal.is_redo else 'Undid'}: {original.summary}"
        draft.note = leftovers(reversal)
        return draft.note

    return write(account, plan, kind=Change.Kind.UNDO)
