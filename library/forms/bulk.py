"""Tagging and deleting books. A change to many is made only once the person has seen how many."""

from typing import Any

from django import forms

from library.forms.actions import ActionForm, Texts
from library.forms.fields import TagsField
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.conditions import only_if
from library.journal.writing import Outcome
from library.models import Account
from library.operations.as_shown import same_books
from library.operations.books import Selection, delete_books, edit_book, retag_books, selected, to_retag


class RetagForm(ActionForm):
    """The tag editor of one book."""

    add = Texts()
    remove = Texts()

    def __init__(self, book_id: int, data: Any) -> None:
        super().__init__(data)
        self.book_id = book_id

    def act(self, account: Account | None, add: list[str], remove: list[str]) -> Outcome[Any]:
        return edit_book(account, self.book_id, {}, add, remove)


class PreviewedForm(ActionForm):
    """A change to many books. It is sent for a preview, and then again with `shown`, which says what that was of."""

    def __init__(self, data: Any = None, **options: Any) -> None:
        super().__init__(data, **options)
        self._books_shown, _, self._fields_shown = self.data.get("shown", "").partition(" ")

    def books(self, snapshot: Snapshot) -> BookSet:
        """The books that would change."""
        raise NotImplementedError

    def shown(self, books: BookSet) -> str:
        return f"{books.fingerprint} {self.cleaned_data!r}"

    def was_previewed(self) -> bool:
        return self.is_valid() and self._fields_shown == repr(self.cleaned_data)

    def submit(self, account: Account | None) -> Outcome[Any]:
        with only_if(same_books(self.books, self._books_shown)):
            return super().submit(account)


class BulkForm(PreviewedForm):
    def __init__(self, selection: Selection, data: Any = None) -> None:
        super().__init__(data)
        self.selection = selection

    def books(self, snapshot: Snapshot) -> BookSet:
        return selected(snapshot, self.selection)


class BulkDeleteForm(BulkForm):
    def act(self, account: Account | None) -> Outcome[None]:
        return delete_books(account, self.selection)


class BulkTagsForm(BulkForm):
    add = TagsField(label="Tags to add")
    remove = TagsField(label="Tags to remove", help_text="Other tags are left alone.")

    def clean(self) -> dict[str, Any]:
        if not self.errors and not any(self.cleaned_data.values()):
            raise forms.ValidationError("Name a tag to add or to remove.")
        return self.cleaned_data

    def books(self, snapshot: Snapshot) -> BookSet:
        return to_retag(snapshot, self.selection, **self.cleaned_data)

    def act(self, account: Account | None, add: list[str], remove: list[str]) -> Outcome[None]:
        return retag_books(account, self.selection, add, remove)
