"""Editing and listing readings. A reading is one person's status, rating, review and days read for a book.

Any account may edit its own, whatever its role.
"""

from datetime import date
from typing import Any

from django import forms
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from library import fields, sql, text
from library.books.forms import BookForm
from library.fields.parsing import plain_text
from library.index.bookset import BookSet
from library.journal.readers import reader_names
from library.journal.reads import read
from library.journal.writes import Outcome
from library.models import Account, Book, Reading, Role
from library.models.books import get_book
from library.operations.books import Selection, selected
from library.operations.readings import edit_reading, set_status
from library.text import tags
from library.web.access import account_of, is_scripted, requires
from library.web.forms import ActionForm
from library.web.redirects import redirect
from library.web.submissions import acts_once, back_or_browse, changed_book_url, confirm

# What a reading can hold, in the singular and plural.
_PARTS = {
    ("review", "reviews"): ~Q(review=""),
    ("rating", "ratings"): Q(rating__isnull=False),
    ("status", "statuses"): ~Q(status=""),
    ("book’s dates read", "books’ dates read"): ~Q(read=[]),
}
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
        for name in self.fields.keys() - fields.PERSONAL:
            del self.fields[name]

    def submit(self, account: Account | None) -> Outcome[Any]:
        return edit_reading(account, self.instance.pk, self.changed_values())


@requires(Role.READER, signed_in=True)
@require_POST
@acts_once(back_or_browse)
def mark(request: HttpRequest) -> HttpResponse:
    """Sets or clears a status or stars. A plain form comes back to its page; the script gets just what was done."""
    outcome = MarkForm(request.POST).submit(account_of(request))
    if is_scripted(request):
        return TemplateResponse(
            request, "books/marked.html", {"change": outcome.change, "back": back_or_browse(request)}
        )
    confirm(request, outcome)
    return redirect(back_or_browse(request))


@requires(Role.READER, signed_in=True)
@acts_once(changed_book_url)
def edit(request: HttpRequest, book_id: int) -> HttpResponse:
    book = get_book(book_id)
    form = ReadingForm(request.POST if request.method == "POST" else None, instance=book)
    if form.is_valid():
        confirm(request, form.submit(account_of(request)))
        return redirect(book)
    return TemplateResponse(request, "books/reading_form.html", {"form": form, "book": book})


def days_text(days: list[str]) -> str:
    return ", ".join(plain_text(date.fromisoformat(day)) for day in days)


def readings_of(book_id: int, reader: str) -> list[tuple[str, Reading]]:
    """A book's readings with their readers' names: this reader's first, and the rest by name.

    Another account's that holds only private things is left out.
    """
    names = reader_names()
    shown = [
        (names[reading.reader], reading)
        for reading in Reading.objects.raw("SELECT * FROM library_reading WHERE book_id = %s", [book_id])
        if reading.reader in names
        if reading.status
        or reading.rating
        or reading.review
        or reading.read
        or (reading.reader == reader and reading.private_note)
    ]
    return sorted(shown, key=lambda pair: (pair[1].reader != reader, text.plain(pair[0])))


def readings_lost(books: Book | Selection) -> list[tuple[str, str]]:
    """What other accounts would lose with these books, for the pages that ask before deleting."""
    selection = [books.id] if isinstance(books, Book) else books
    return read(lambda snapshot: _others_readings(selected(snapshot, selection), snapshot.reader))


def _others_readings(books: BookSet, reader: str) -> list[tuple[str, str]]:
    """Counts each other account's readings of these books: ("ann", "1 review, 2 ratings")."""
    names = {other: name for other, name in reader_names().items() if other != reader}
    if not names:
        return []
    readings = Reading.objects.filter(reader__in=sql.any_of(names), book_id__in=sql.any_of(books.ids.tolist()))
    counts = {f"count_{place}": Count("pk", filter=has_it) for place, has_it in enumerate(_PARTS.values())}
    found = []
    for other, *numbers in readings.values("reader").annotate(**counts).values_list("reader", *counts):
        if held := [text.counted(number, *nouns) for number, nouns in zip(numbers, _PARTS, strict=True) if number]:
            found.append((names[other], ", ".join(held)))
    return sorted(found, key=lambda pair: text.plain(pair[0]))
