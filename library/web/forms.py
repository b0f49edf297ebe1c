"""Base classes and fields for forms."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.forms.renderers import TemplatesSetting
from django.urls import reverse_lazy

from library import text
from library.errors import InvalidInput
from library.fields import rules
from library.fields.field import Field, Kind
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.conditions import only_if, same_books
from library.journal.writes import Outcome
from library.models import Account
from library.text import tags

LARGEST_UPLOAD = 2**30  # It is kept in the database until it is imported.


class CheckedForm(forms.Form):
    def checked(self) -> dict[str, Any]:
        """Gives the fields' values. A fault in one is raised as InvalidInput, like one that an operation finds."""
        if not self.is_valid():
            raise InvalidInput(" ".join(str(error) for errors in self.errors.values() for error in errors))
        return self.cleaned_data


class ActionForm(CheckedForm):
    """A form that stands for one operation. A subclass defines `act`, which takes the fields by name."""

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


@contextmanager
def as_validation_error() -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        raise forms.ValidationError(str(error)) from None


class CheckedField(forms.CharField):
    """Text that one of the catalogue's own rules turns into a value."""

    def __init__(self, check: Callable[[str], Any], **options: Any) -> None:
        super().__init__(**options)
        self.check = check

    def to_python(self, value: Any) -> Any:
        with as_validation_error():
            return self.check(super().to_python(value) or "")

    def has_changed(self, initial: Any, data: Any) -> bool:
        try:
            return bool(initial != self.to_python(data))
        except forms.ValidationError:
            return True


class LinesField(CheckedField):
    """A list, typed one item a line since names and tags may hold commas."""

    widget = forms.Textarea(attrs={"rows": 2})

    def __init__(self, check: Callable[[Iterator[str]], list[str]], **options: Any) -> None:
        super().__init__(lambda typed: check(text.lines(typed)), **options)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value


class _DaysInput(forms.Widget):
    """A date picker for each day, and an empty one for another. Its value is lines of text."""

    template_name = "web/days_input.html"

    def value_from_datadict(self, data: Any, files: Any, name: str) -> str:
        return "\n".join(forms.MultipleHiddenInput().value_from_datadict(data, files, name) or ())


class _DayField(forms.DateField):
    """A date from the browser's own picker, put through a rule."""

    widget = forms.DateInput(attrs={"type": "date"}, format="%Y-%m-%d")

    def __init__(self, check: Callable[[Any], Any], **options: Any) -> None:
        super().__init__(**options)
        self.check = check

    def clean(self, value: Any) -> Any:
        with as_validation_error():
            return (day := super().clean(value)) and self.check(day)


class TagsField(LinesField):
    widget = forms.Textarea(attrs={"rows": 4, "data-tag-field": reverse_lazy("complete-tag")})

    def __init__(self, **options: Any) -> None:
        options = {
            "required": False,
            "help_text": "Press Enter after each tag. Start with “my:” for one that only you see.",
            **options,
        }
        super().__init__(tags.clean_all, **options)


def form_field(field: Field) -> forms.Field:
    """Makes the form field for one of a book's fields."""
    options: dict[str, Any] = {"label": field.form_label or field.label, "required": field.is_required}
    match field.kind:
        case Kind.LIST if field.rule is rules.days:
            return LinesField(field.rule, widget=_DaysInput, help_text="Clear a day to remove it.", **options)
        case Kind.LIST:
            return LinesField(field.from_text, help_text="One on each line.", **options)
        case Kind.DATE:
            return _DayField(field.rule, **options)
        case Kind.TEXT:
            return CheckedField(field.from_text, widget=forms.Textarea(attrs={"rows": 6}), **options)
        case _:
            return CheckedField(field.from_text, **options)


class Renderer(TemplatesSetting):
    form_template_name = "web/form.html"


class PreviewedForm(ActionForm):
    """A change to many books, which is sent twice: for a preview, and then to confirm it.

    The second time, `shown` holds the preview's books and fields. If the fields differ it is previewed again, and if
    the books do it is refused.
    """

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
