"""Adding books one after another, by ISBN, barcode or title.

A form that is sent twice acts once without `acts_once`, since a book that is here is never added again.
"""

import codecs
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any
from urllib.parse import urlencode, urlsplit

import numpy as np
from django import forms
from django.conf import settings
from django.contrib import messages
from django.core import signing
from django.http import HttpRequest, HttpResponse, QueryDict
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache

from library import sql, text
from library.errors import InvalidInput, Unavailable
from library.fields import isbns
from library.index.snapshot import Snapshot
from library.journal.history import Undos
from library.journal.reads import read
from library.journal.vocabulary import vocabulary_at
from library.lookup import filling, job
from library.lookup.adding import barcodes
from library.lookup.adding import books as scanning
from library.lookup.adding.books import Scan, ScanStatus
from library.lookup.adding.quick_search import find_by_words
from library.lookup.open_library.client import LookUpFailed
from library.models import Book, Change, Role
from library.operations.books import edit_book
from library.proposals import store
from library.query.tree import ChangedBy
from library.search.matching import matching, understand
from library.text import untitled
from library.text.tags import identity
from library.web import addresses
from library.web.access import account_of, is_scripted, requires
from library.web.addresses import whole_number
from library.web.forms import CheckedForm, TagsField, Text
from library.web.redirects import redirect
from library.web.submissions import confirm

MOST_SHOWN = 10
_SCAN = re.compile(rf"({'|'.join(ScanStatus)})((?:\.[0-9]{{1,15}}){{1,20}})")  # the status, the book and its changes
MOST_LISTED = 2_000
LARGEST_LIST = 2**18
_TOO_LONG = f"The list is too long: this page takes {MOST_LISTED:,} ISBNs, and Import any number."
MOST_PROPOSED = 6
MOST_INVALID_NAMED = 20


@dataclass(frozen=True)
class ScanRun:
    """The books scanned so far and the tags to give them. It is kept in the page's address, not in the session."""

    tags: list[str]
    scans: list[Scan]  # the latest first
    # Of the last list of ISBNs: the change that added its books, and the job that looks them up.
    listed: int | None = None
    look_up: int | None = None

    @classmethod
    def of(cls, parameters: QueryDict) -> "ScanRun":
        scans = []
        for match in filter(None, map(_SCAN.fullmatch, parameters.getlist("book")[:MOST_SHOWN])):
            book, *changes = map(int, match[2].split(".")[1:])
            scans.append(Scan(book, ScanStatus(match[1]), tuple(changes)))
        return cls(
            parameters.getlist("tag"), scans, *(whole_number(parameters.get(name, "")) for name in ("list", "job"))
        )

    @property
    def address(self) -> str:
        books = [".".join(map(str, (scan.status, scan.book, *scan.changes[-19:]))) for scan in self.scans]
        parameters = {"tag": self.tags, "book": books, "list": self.listed or (), "job": self.look_up or ()}
        return f"{reverse('scan-books')}?{urlencode(parameters, doseq=True)}".rstrip("?")

    def after(self, *new: Scan) -> "ScanRun":
        """The run with these on top. A book that was scanned before moves up, and keeps its changes."""
        earlier = {scan.book: scan for scan in self.scans}
        top: dict[int, Scan] = {}
        for scan in new:
            before = top.get(scan.book) or earlier.pop(scan.book, None)  # A merged book has several ISBNs.
            top[scan.book] = scan._replace(changes=before.changes + scan.changes) if before else scan
        return replace(self, scans=[*top.values(), *earlier.values()][:MOST_SHOWN])

    def after_change(self, book: int, change: int) -> "ScanRun":
        scans = [scan._replace(changes=(*scan.changes, change)) if scan.book == book else scan for scan in self.scans]
        return replace(self, scans=scans)


class ScanForm(CheckedForm):
    tags = TagsField(label="Tags for every book", help_text="A status such as to-read works too.")
    typed = Text()
    photo = forms.FileField(required=False, allow_empty_file=True)
    listed = Text()
    file = forms.FileField(required=False, allow_empty_file=True)
    choice = Text()  # from `signed`
    give = Text()  # a book's id and the tags to give it, one a line

    def items(self) -> list[str]:
        """What the pasted list and the file mean as ISBNs."""
        listed, file = self.checked()["listed"], self.checked()["file"]
        content = file.read(LARGEST_LIST + 1) if file else b""
        if len(content) > LARGEST_LIST:
            raise InvalidInput(_TOO_LONG)
        is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        listed += "\n" + content.decode("utf-16" if is_wide else "utf-8-sig", "replace")
        if "\0" in listed:
            raise InvalidInput("The file is not plain text. Import reads spreadsheets too.")
        return items_of(listed)


def items_of(typed: str) -> list[str]:
    items = list(islice(isbns.items_in(typed[:LARGEST_LIST]), MOST_LISTED + 1))
    if len(items) > MOST_LISTED or len(typed) > LARGEST_LIST:
        raise InvalidInput(_TOO_LONG)
    return items


def valid_and_invalid(items: Iterable[str]) -> tuple[list[str], list[str]]:
    """Splits a list into its valid ISBNs, each once, and its other items."""
    mended = [isbns.with_lost_zeros(item) for item in items]
    valid = dict.fromkeys(isbns.checked(item) for item in mended if isbns.is_valid(item))
    return list(valid), [text.shortened(text.one_line(item), 30) for item in mended if not isbns.is_valid(item)]


def signed(values: dict[str, Any]) -> str:
    """A search result as a button's value, so that choosing it needs no second look-up."""
    return signing.dumps(values, salt=__name__, compress=True)


def unsigned(choice: str) -> dict[str, Any]:
    try:
        return dict(signing.loads(choice, salt=__name__))
    except signing.BadSignature:
        raise InvalidInput("That choice is no longer valid: search again.") from None


@requires(Role.EDITOR)
@never_cache
def scan(request: HttpRequest) -> HttpResponse:
    """Shows the latest scans. A POST adds books, tags one, or searches for a typed title."""
    run = ScanRun.of(request.GET)
    if request.method != "POST":
        return _page(request, run, ScanForm(initial={"tags": run.tags}))
    form = ScanForm(request.POST, request.FILES)
    try:
        run = replace(run, tags=form.checked()["tags"])
        if not (after := _act(request, run, form)):
            return _page(request, run, form, choices=_choices(form.checked()["typed"]), searched=True)
    except (InvalidInput, LookUpFailed) as error:
        if is_scripted(request):
            # The script offers to send it again unless it was refused.
            raise (Unavailable if isinstance(error, LookUpFailed) else InvalidInput)(str(error)) from error
        return _page(request, run, form, status=400, error=error)
    return _page(request, after, form) if is_scripted(request) else redirect(after.address)


def _act(request: HttpRequest, run: ScanRun, form: ScanForm) -> ScanRun | None:
    """Does what the form asks, and gives the run after that. None means that a title was typed."""
    account, given = account_of(request), form.checked()
    if given["choice"]:
        return run.after(scanning.add_chosen(account, unsigned(given["choice"]), run.tags))
    if given["give"]:
        number, _, tags = given["give"].partition("\n")
        book = whole_number(number.strip()) or 0
        change = edit_book(account, book, {}, list(text.lines(tags))).change
        return run.after_change(book, change.pk) if change else run
    typed = items_of(given["typed"])
    if given["photo"] is not None:
        typed += barcodes.isbns_in(given["photo"])
    if listed := form.items():
        return _add_list(request, run, typed + listed)
    if given["file"] is not None:
        raise InvalidInput("The file has no ISBNs in it.")
    if not typed:
        return run
    if not any(map(isbns.looks_like_one, typed)):
        return None
    if len(typed) > MOST_SHOWN or (len(typed) > 1 and not all(map(isbns.is_valid, typed))):
        return _add_list(request, run, typed)
    return run.after(*scanning.add_scanned(account, list(dict.fromkeys(map(isbns.checked, typed))), run.tags))


def _add_list(request: HttpRequest, run: ScanRun, items: list[str]) -> ScanRun:
    """Adds the books at once, and leaves their titles to a look-up in the background."""
    valid, invalid = valid_and_invalid(items)
    if not valid:
        raise InvalidInput("The list has no valid ISBN in it.")
    had = scanning.books_by_isbn(valid)
    outcome = scanning.add_listed(account_of(request), valid, run.tags)
    if outcome.change:
        confirm(request, outcome)
    if had:
        messages.info(request, f"You already have {len(had):,} of the list's {text.counted(len(valid), 'book')}.")
    if invalid:
        more = f" and {len(invalid) - MOST_INVALID_NAMED:,} more" * (len(invalid) > MOST_INVALID_NAMED)
        messages.warning(request, f"Left out, as no valid ISBN: {', '.join(invalid[:MOST_INVALID_NAMED])}{more}.")
    books = scanning.books_by_isbn(first := valid[:MOST_SHOWN])
    scans = [
        Scan(books[isbn].id, ScanStatus.HAD if isbn in had else ScanStatus.ADDED) for isbn in first if isbn in books
    ]
    listed = outcome.change.pk if outcome.change else None
    return replace(run.after(*scans), listed=listed, look_up=_start_look_up(request, outcome.result))


def _start_look_up(request: HttpRequest, books: list[int]) -> int | None:
    """Gives the id of the job that looks the books up, if there can be one."""
    if books and settings.OPENLIBRARY_URL:
        try:
            return job.start(account_of(request), books).pk
        except InvalidInput as error:
            messages.warning(request, f"The list was not looked up. {error}")
    return None


def _choices(typed: str) -> list[dict[str, Any]]:
    """Open Library's results for a typed title, each with the catalogue's books that are the same or alike."""
    if not settings.OPENLIBRARY_URL:
        raise InvalidInput(f"{text.quoted(typed)} is not an ISBN, and look-ups by title are turned off here.")
    choices = []
    for values in find_by_words(typed):
        book = Book.of(values)
        had, alike = scanning.namesakes(book), scanning.namesakes(book, but_for_a_subtitle=True)
        choices.append(values | {"signed": signed(values), "had": had, "alike": alike})
    return choices


def _page(request: HttpRequest, run: ScanRun, form: ScanForm, status: int = 200, **extra: Any) -> HttpResponse:
    context = read(partial(_about, run)) | {
        "form": form,
        "address": run.address,
        "host": urlsplit(settings.OPENLIBRARY_URL).hostname,
        "most_listed": MOST_LISTED,
        "untitled_query": untitled.QUERY,
        "running": job.look_ups().working().values_list("id", flat=True).last(),
    }
    context["is_proposing"] = bool(context["cards"]) and not store.ask_for()
    template = "lookup/scan_answer.html" if is_scripted(request) and form.is_bound else "lookup/scan.html"
    return TemplateResponse(request, template, context | extra, status=status)


def _about(run: ScanRun, snapshot: Snapshot) -> dict[str, Any]:
    """A card for each of the run's books that still exists, its last list, and the number of untitled books."""
    books = {book.id: book for book in Book.objects.filter(id__in=sql.any_of(scan.book for scan in run.scans))}
    made = Change.objects.in_bulk([change for scan in run.scans for change in scan.changes])
    undone = Undos().undone() if made else set()
    tags, resolve = snapshot.tags_on(books), vocabulary_at(snapshot).resolve
    is_found = filling.earlier_results(list(books))
    proposed, cards = store.proposed_for(snapshot, list(books)), []
    for each in run.scans:
        if book := books.get(each.book):
            held, is_untitled = set(map(identity, tags[book.id])), untitled.is_untitled(book.title)
            in_effect = [made[change] for change in each.changes if change in made and change not in undone]
            cards.append(
                {
                    "book": book,
                    "status": each.status,
                    "is_untitled": is_untitled,
                    "is_unknown": is_found.get(book.id) is False,
                    "tags": tags[book.id],
                    "lacking": [tag for tag in run.tags if resolve(tag) not in held],
                    "proposed": [] if is_untitled else proposed.get(book.id, [])[:MOST_PROPOSED],
                    "change": in_effect[-1] if in_effect else None,
                    "namesake": next(iter(scanning.namesakes(book)), None),
                }
            )
    lacking_titles = matching(snapshot, understand(untitled.QUERY)).ids
    look_up = job.look_ups().filter(pk=run.look_up).first() if run.look_up else None
    listed = ChangedBy(run.listed) if run.listed else None
    return {
        "cards": cards,
        "listed": len(matching(snapshot, listed)) if listed else 0,
        "listed_url": addresses.browse(listed or ""),
        "look_up": look_up,
        "not_filled": np.isin(look_up.arguments["books"], lacking_titles).sum().item() if look_up else 0,
        "untitled": len(lacking_titles),
        "version": snapshot.version,
    }
