"""Undo leaves things as if one change had not been made, and keeps every other change. Start with `undo`.

1. `undo` asks `library.journal.history.Undos` which changes are undone, and which one an undo or redo goes back to.
   It checks that the account may undo that, and finds the part of the journal to look at, a `JournalRange`.
2. `reversal.Reversal` winds that back, and replays it twice with `library.journal.replay`: as it is, and without
   the change. It puts the difference between the two results into a draft.
3. `explaining` notes where later changes altered the outcome, such as a book that stays because someone rated it.
4. The draft is saved as a new change, like any other. Nothing is erased, and to redo is to undo the undo.
"""

from django.core.exceptions import PermissionDenied

from library import text
from library.errors import InvalidInput
from library.index.writes import OWN_ACTIONS
from library.journal.draft import Draft
from library.journal.entries import count_changed_books
from library.journal.history import Undos, get_change, merged_books
from library.journal.replay.journal_range import JournalRange
from library.journal.writes import Outcome, write
from library.models import Account, Change
from library.models.readings import split_name
from library.operations.undo.explaining import explain
from library.operations.undo.reversal import Reversal


class ReachesFurther(InvalidInput):
    """The undo would change more books than its page showed, so the person is asked first."""

    def __init__(self, books: int, note: str) -> None:
        super().__init__(f"This would change {text.counted(books, 'book')}. {note}")
        self.books, self.note = books, note


def undo(
    account: Account | None, change_id: int, books_shown: int | None = None, *, is_sure: bool = False
) -> Outcome[str]:
    """Undoes a change, or redoes one by undoing its undo. The result is the note from `explain`.

    `books_shown` is how many books the person was told of. Given that, it raises ReachesFurther rather than change
    more, or, unless `is_sure`, delete books that the change did not add.
    """

    def plan(draft: Draft) -> str:
        undos = Undos()
        if undos.undone_by(get_change(change_id).pk):
            raise InvalidInput("That change has been undone already.")
        original = get_change(undos.original(change_id))
        _check_right_to_undo(account, original)
        if books_shown is not None and original.books > books_shown:  # Spares planning a large undo only to ask.
            raise ReachesFurther(original.books, "")
        journal_range = JournalRange(original.pk, undos)
        # Both at once would take books away with nothing to hold what they had.
        if not journal_range.is_in_effect(original.pk) and (
            other := max(journal_range.conflicting_merges(original.pk), default=0)
        ):
            raise InvalidInput(
                f"That merge cannot be redone while another of the same books stands: {get_change(other).summary}."
                " Undo that one first, or merge the books anew."
            )
        reversal = Reversal(draft, journal_range, original.pk)
        _check_right_to_books(account, reversal)
        reversal.run()
        draft.undoes = undos.chain(change_id)[-1]
        draft.summary = f"{'Redid' if reversal.is_redo else 'Undid'}: {original.summary}"
        draft.note = explain(reversal)
        if books_shown is not None:
            books = count_changed_books(draft)
            if books > books_shown or (reversal.also_deleted and not is_sure):
                raise ReachesFurther(books, draft.note)
        return draft.note

    return write(account, plan, kind=Change.Kind.UNDO)


def may_undo(account: Account | None, change: Change) -> bool:
    """Whether the account has the right to undo and redo this original change."""
    try:
        _check_right_to_undo(account, change)
    except PermissionDenied:
        return False
    return True


def _check_right_to_undo(account: Account | None, change: Change) -> None:
    """A change to readings can be undone by their account or an administrator, and any other by an editor."""
    if not account or account.is_administrator or (account.is_editor and change.account_id == account.pk):
        return
    if account.is_editor and merged_books(change):  # Like a deletion's, its undo only gives readings back.
        return
    entries = change.entries.filter(records__has_key="edited") if account.is_editor else change.entries
    for tagging, records in entries.values_list("tagging", "records").iterator(chunk_size=50):
        readers = {split_name(name)[1] for _, changes in records.get("edited", ()) for name in changes}
        if readers - {"", account.reader}:
            raise PermissionDenied(
                "That change has someone else's readings. Only they or an administrator can undo it."
            )
        is_shared = "" in readers or tagging.keys() - OWN_ACTIONS or records.keys() - {"edited", "pressed"}
        if is_shared and not account.is_editor:
            raise PermissionDenied("Only editors can undo a change to the books themselves.")


def _check_right_to_books(account: Account | None, reversal: Reversal) -> None:
    """Keeps someone who is no editor from deleting or restoring a book by way of an undo.

    A book whose import was undone may have stayed only for their rating, and would go with it.
    """
    if account and not account.is_editor and (reversal.to_delete or reversal.to_restore):
        effect = "delete" if reversal.to_delete else "bring back"
        raise PermissionDenied(f"That would {effect} a book whose adding was undone. Only editors can do that.")
