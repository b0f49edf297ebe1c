from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.urls import reverse_lazy

from library import tags, text
from library.book_fields import rules
from library.book_fields.field import Field, Kind
from library.errors import InvalidInput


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

    template_name = "forms/days.html"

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
        options = {"required": False, "help_text": "Press Enter after each tag.", **options}
        super().__init__(tags.clean_all, **options)


def form_field(field: Field) -> forms.Field:
    """Makes the form's field for one of a book's."""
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
