"""The base of the forms that each stand for one operation."""

from typing import Any

from django import forms

from library import text
from library.errors import InvalidInput
from library.journal.writing import Outcome
from library.models import Account


class CheckedForm(forms.Form):
    def checked(self) -> dict[str, Any]:
        """Gives the fields' values. A fault in one is raised as InvalidInput, like one that an operation finds."""
        if not self.is_valid():
            raise InvalidInput(" ".join(str(error) for errors in self.errors.values() for error in errors))
        return self.cleaned_data


class ActionForm(CheckedForm):
    def submit(self, account: Account | None) -> Outcome[Any]:
        """Does what the form asks, or raises InvalidInput."""
        return self.act(account, **self.checked())

    def act(self, account: Account | None, *args: Any, **fields: Any) -> Outcome[Any]:
        raise NotImplementedError


class Text(forms.Field):
    """Text as it was typed, which the operation checks."""

    def __init__(self) -> None:
        super().__init__(required=False)

    def to_python(self, value: str | None) -> str:
        return text.storable(value or "")


class Texts(forms.Field):
    """All that was sent under one name, except what is blank."""

    widget = forms.MultipleHiddenInput

    def __init__(self) -> None:
        super().__init__(required=False)

    def to_python(self, value: list[str] | None) -> list[str]:
        return [each for each in value or () if each.strip()]
