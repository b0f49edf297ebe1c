"""Undo leaves things as if one change had not been made. It keeps every other change, and is itself a change."""

from library import text
from library.errors import InvalidInput
from library.journal.draft import Draft
from library.journal.entries import count_changed_books
from library.journal.history import get_change
from library.journal.replay.stretch import Stretch
from library.journal.undos import Undos
from library.journal.writing import Outcome, write
from library.models import Account, Change
from library.operations.leftovers import leftovers
from library.operations.reversal import Reversal


class ReachesFurther(InvalidInput):
    """The undo would do more than its page suggested, so the person is asked first."""

    def __init__(self, books: int, note: str) -> None:
        super().__init__(f"This would change {text.counted(books, 'book')}. {note}")
        self.books, self.note = books, note


def undo(
    account: Account | None, change_id: int, books_shown: int | None = None, *, is_sure: bool = False
) -> Outcome[str]:
    """Undoes a change, or redoes one by undoing its undo. The result says where other changes decided otherwise.

    Given `books_shown`, it raises ReachesFurther rather than change more, or delete books that the change did not add.
    """

    def plan(draft: Draft) -> str:
        undos = Undos()
        if undos.undone_by(change_id):
            raise InvalidInput("That change has been undone already.")
        original = get_change(undos.original(change_id))
        if books_shown is not None and original.books > books_shown:  # Spares planning a large undo only to ask.
            raise ReachesFurther(original.books, "")
        reversal = Reversal(draft, Stretch(original.pk, undos), original.pk)
        reversal.run()
        draft.undoes = undos.chain(change_id)[-1]
        draft.summary = f"{'Redid' if reversal.is_redo else 'Undid'}: {original.summary}"
        draft.note = leftovers(reversal)
        if books_shown is not None:
            books = count_changed_books(draft)
            if books > books_shown or (reversal.to_delete - reversal.going and not is_sure):
                raise ReachesFurther(books, draft.note)
        return draft.note

    return write(account, plan, kind=Change.Kind.UNDO)
