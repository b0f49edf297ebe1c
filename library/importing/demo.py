"""The demo: about 100 well-known books with model-labelled tags, to try Booktags on."""

from dataclasses import replace
from pathlib import Path

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from library import sql, text
from library.importing.formats.recognition import open_file
from library.importing.importer import import_books
from library.importing.report import Report
from library.journal.writes import Outcome
from library.models import Account, Role, SourceId
from library.operations.books import delete_books
from library.web.access import account_of, requires
from library.web.redirects import redirect
from library.web.submissions import acts_once, confirm

FILE = Path(__file__).with_name("demo.jsonl")
MOST_BOOKS = 120
SOURCE_IDS = [f"{SourceId.DEMO}:{number}" for number in range(1, MOST_BOOKS + 1)]


def load_demo(account: Account | None) -> Report:
    return import_books(account, replace(open_file(FILE), kind=SourceId.DEMO), "the demo")


def demo_books() -> list[int]:
    names, parameters = sql.subquery(SOURCE_IDS)
    return [book for (book,) in sql.rows(f"SELECT book_id FROM library_sourceid WHERE name IN ({names})", parameters)]


def remove_demo(account: Account | None) -> Outcome[None]:
    return delete_books(account, demo_books())


@requires(Role.EDITOR)
@require_POST
@acts_once(lambda request, change: reverse("browse"))
def load(request: HttpRequest) -> HttpResponse:
    report = load_demo(account_of(request))
    messages.success(request, f"Added {text.counted(report.new, 'demo book')}.", extra_tags=str(report.change or ""))
    return redirect("browse")


@requires(Role.EDITOR)
@acts_once(lambda request, change: reverse("browse"))
def remove(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return TemplateResponse(request, "importing/remove_demo.html", {"books": demo_books()})
    confirm(request, remove_demo(account_of(request)))
    return redirect("browse")
