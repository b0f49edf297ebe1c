"""The form that adds or edits a book, and the tag editor's form."""

from datetime import date, timedelta
from itertools import chain
from typing import Any

from django import forms
from django.utils import timezone

from library import text
from library.fields import FIELDS, PERSONAL
from library.fields.field import Kind
from library.fields.parsing import plain_text
from library.journal.details import Details, details
from library.journal.idempotency import changes_from_this_page
from library.journal.readers import attach_readings
from library.journal.reads import acting_now, read
from library.journal.vocabulary import vocabulary_at
from library.journal.writes import Outcome
from library.models import Account, Book
from library.operations.books import add_book, edit_book
from library.text import tags
from library.web.forms import ActionForm, TagsField, Texts, as_validation_error, form_field

_EDITABLE = {field.name: field for field in FIELDS if field.kind is not Kind.MAPPING}


def _groups() -> dict[str, list[str]]:
    """Puts the form's fields under their headings. A field that is not named here goes with the description."""
    first = ["title", "authors", "tags", "series", "series_number"]
    edition = ["publisher", "year", "isbn", "language", "pages", "added"]
    about = ["description", "subjects", "notes"]
    yours = sorted(PERSONAL, key=lambda name: _EDITABLE[name].kind)
    others = [name for name in _EDITABLE if name not in (*first, *edition, *about, *yours)]
    return {"": first, "Edition": edition, "About the book": about + others, "Your reading": yours}


GROUPS = _groups()


def _form_fields() -> dict[str, forms.Field]:
    return {name: TagsField() if name == "tags" else form_field(_EDITABLE[name]) for name in chain(*GROUPS.values())}


_WithEveryField: Any = type("WithEveryField", (forms.ModelForm,), _form_fields())


class BookForm(_WithEveryField):  # type: ignore[misc]
    """Adds or edits a book, here and in the admin.

    Each field is sent with its initial value in a hidden input, so only what the person changed is saved.
    """

    data: Any
    template_name = "books/fields.html"

    class Meta:
        model = Book
        fields = list(_WithEveryField.declared_fields)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            for field in self.fields.values():
                field.show_hidden_initial = True
                # Or after Back, the browser puts old values over fresh initial ones, and they count as changes.
                field.widget.attrs["autocomplete"] = "off"
            self.instance.read = []
            attach_readings([self.instance], acting_now())
            self.initial |= {name: getattr(self.instance, name) for name in PERSONAL}
        self.initial |= {name: plain_text(value) for name, value in self.initial.items() if isinstance(value, float)}
        if self.instance.pk and not self.is_bound:
            self.initial["tags"] = read(lambda snapshot: snapshot.tags_on([self.instance.pk]))[self.instance.pk]
        if self.instance.pk and self.is_bound:
            for change in changes_from_this_page():
                self._start_from(details(change, self.instance.pk))

    def groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        bound = {heading: [self[name] for name in names if name in self.fields] for heading, names in GROUPS.items()}
        return [(heading, fields) for heading, fields in bound.items() if fields]

    def _start_from(self, saved: Details) -> None:
        """Takes what the form saved as its initial values, so that after Save and Back the old title is a change."""
        first = {
            each.name: self.fields[each.name].prepare_value(each.new) for each in saved.fields if each.name in _EDITABLE
        }
        statuses = [each for each in saved.fields if each.name == "status"]
        removed = [tag for tag, _ in saved.removed] + [status.old for status in statuses]
        added = _only_in([tag for tag, _ in saved.added], [rule.source for rule, _ in saved.by_rules])
        added += [status.new for status in statuses if status.new]
        first["tags"] = "\n".join([*_only_in(self._initial_tags(), removed), *added])
        self._set_initial(first)

    def _set_initial(self, first: dict[str, Any]) -> None:
        """Overwrites the hidden initial values that were sent."""
        self.data = self.data.copy()
        for name, value in first.items():
            self.data[self[name].html_initial_name] = "" if value is None else str(value)

    def _initial_tags(self) -> list[str]:
        return tags.clean_all(text.lines(self.data.get(self["tags"].html_initial_name, "")))

    def clean_tags(self) -> list[str]:
        typed: list[str] = self.cleaned_data["tags"]
        check_one_per_book(_only_in(typed, self._initial_tags()))
        return typed

    def clean_read(self) -> list[str]:
        """Refuses a new day that is still to come, which must be a typo."""
        days: list[str] = self.cleaned_data["read"]
        latest = (timezone.localdate() + timedelta(days=1)).isoformat()  # The reader may be east of the server.
        for day in days:
            if day > latest and day not in (self.initial.get("read") or ()):
                raise forms.ValidationError(f"{plain_text(date.fromisoformat(day))} is still to come. Check the date.")
        return days

    def clean(self) -> None:
        """Refuses, once, a field that someone else has changed too. Saving again replaces their value."""
        for name in set(_EDITABLE).intersection(self.changed_data, self.cleaned_data):
            field, first = self.fields[name], self[name].html_initial_name
            theirs = getattr(self.instance, name)
            if first in self.data and theirs != self.cleaned_data[name] and field.has_changed(theirs, self.data[first]):
                shown = "" if theirs is None else str(field.prepare_value(theirs))
                self._set_initial({name: shown})
                self.add_error(name, f"Someone has just changed this to “{shown}”. Save again to replace that.")

    def submit(self, account: Account | None) -> Outcome[Book]:
        data = self.cleaned_data
        if not self.instance.pk:
            given = {name: data[name] for name in _EDITABLE if data[name] is not None}
            return add_book(account, given, data["tags"])
        initial_tags = self._initial_tags()
        add, remove = _only_in(data["tags"], initial_tags), _only_in(initial_tags, data["tags"])
        return edit_book(account, self.instance.pk, self.changed_values(), add, remove)

    def changed_values(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.fields if name in _EDITABLE and self._was_changed(name)}

    def _was_changed(self, name: str) -> bool:
        return name in self.changed_data or (name in self.data and self[name].html_initial_name not in self.data)


def _only_in(spellings: list[str], others: list[str]) -> list[str]:
    known = {"", *map(tags.identity, others)}
    return [spelling for spelling in spellings if tags.identity(spelling) not in known]


def as_meant(account: Account | None, typed: list[str]) -> list[str]:
    """Someone who cannot change shared tags means a private one, with or without "my:"."""
    return typed if not account or account.is_editor else [tags.as_own(tags.clean(name)) for name in typed]


def check_one_per_book(added: list[str]) -> None:
    """Refuses two tags of a group that is one per book while the form can still be shown again."""
    with as_validation_error():
        read(vocabulary_at).check_one_per_book(added)


class RetagForm(ActionForm):
    """Adds and removes one book's tags."""

    add = Texts()
    remove = Texts()

    def __init__(self, book_id: int, data: Any) -> None:
        super().__init__(data)
        self.book_id = book_id

    def act(self, account: Account | None, add: list[str], remove: list[str]) -> Outcome[Any]:
        return edit_book(account, self.book_id, {}, as_meant(account, add), as_meant(account, remove))
