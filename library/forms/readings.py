"""The forms with which any account keeps its own readings."""

from typing import Any

from django import forms

from library import book_fields, tags
from library.forms.actions import ActionForm
from library.forms.books import BookForm
from library.journal.writing import Outcome
from library.models import Account
from library.operations.readings import edit_reading, set_status

_MARK = rf"^[0-9]{{1,15}}:([1-5]|{'|'.join(tags.STATUSES)})\Z"


class MarkForm(ActionForm):
    """One press of a status or a star, such as set=12:read or clear=12:4. It is no toggle, so a repeat is harmless."""

    set = forms.RegexField(_MARK, required=False, error_messages={"invalid": "That is no status or star."})
    clear = forms.RegexField(_MARK, required=False, error_messages={"invalid": "That is no status or star."})

    def clean(self) -> dict[str, Any]:
        if not self.errors and bool(self.cleaned_data["set"]) == bool(self.cleaned_data["clear"]):
            raise forms.ValidationError("The form did not say what to do.")
        return self.cleaned_data

    def act(self, account: Account | None, set: str, clear: str) -> Outcome[None]:
        book, _, mark = (set or clear).partition(":")
        if mark in tags.STATUSES:
            return set_status(account, int(book), mark if set else "")
        return edit_reading(account, int(book), {"rating": float(mark) if set else None})


class ReadingForm(BookForm):
    """The part of the book's form that is the account's own."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name in self.fields.keys() - book_fields.PERSONAL:
            del self.fields[name]

    def submit(self, account: Account | None) -> Outcome[Any]:
        return edit_reading(account, self.instance.pk, self.changed_values())
