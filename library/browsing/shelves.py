"""Saving and removing shelves, which are named searches that everyone shares: operations, forms and views."""

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from library import text
from library.errors import InvalidInput
from library.journal.conditions import only_if, same_shelf
from library.journal.draft import Draft
from library.journal.vocabulary import Kind, Pair
from library.journal.writes import Outcome, write
from library.models import Account, Change, Role
from library.operations.links import add_link
from library.query.parser import parse
from library.query.tree import Query
from library.search.matching import understand
from library.text import tags
from library.web import addresses
from library.web.access import account_of, requires
from library.web.forms import ActionForm, Text
from library.web.redirects import redirect
from library.web.submissions import acts_once, back_or_browse, confirm

LONGEST_NAME = 60


def save_shelf(account: Account | None, typed_name: str, query: Query) -> Outcome[None]:
    name = tags.visible(typed_name)
    if not 0 < len(name) <= LONGEST_NAME:
        raise InvalidInput(f"A shelf's name must have 1 to {LONGEST_NAME} characters.")
    parse(str(query))  # Spelled out in full, it must still be within the limits.

    def plan(draft: Draft) -> None:
        add_link(draft, Pair(Kind.SHELF, name, str(query)))
        draft.summary = f"Saved the shelf {text.quoted(name)}"

    return write(account, plan, kind=Change.Kind.ORGANISING)


def remove_shelf(account: Account | None, name: str) -> Outcome[None]:
    def plan(draft: Draft) -> None:
        if shelf := draft.vocabulary.shelves.get(tags.identity(name)):
            draft.relink(remove=[shelf])
            draft.summary = f"Removed the shelf {text.quoted(shelf.source)}"

    return write(account, plan, kind=Change.Kind.ORGANISING)


class SaveShelfForm(ActionForm):
    name = Text()
    q = Text()

    def act(self, account: Account | None, name: str, q: str) -> Outcome[None]:
        return save_shelf(account, name, understand(q))


class RemoveShelfForm(ActionForm):
    name = Text()
    shown = Text()  # its search

    def act(self, account: Account | None, name: str, shown: str) -> Outcome[None]:
        with only_if(same_shelf(name, shown)):
            return remove_shelf(account, name)


def _shelf_url(request: HttpRequest, *_: object) -> str:
    return addresses.shelf(request.POST["name"], understand(request.POST.get("q", "")))


@requires(Role.EDITOR)
@acts_once(_shelf_url)
def save(request: HttpRequest) -> HttpResponse:
    form, error = SaveShelfForm(request.POST or request.GET), None
    if request.method == "POST":
        try:
            confirm(request, form.submit(account_of(request)))
            return redirect(_shelf_url(request))
        except InvalidInput as refusal:
            error = refusal
    return TemplateResponse(
        request,
        "browsing/save_shelf.html",
        {"name": form.data.get("name", ""), "q": form.data.get("q", ""), "error": error},
    )


@requires(Role.EDITOR)
@require_POST
@acts_once(back_or_browse)
def remove(request: HttpRequest) -> HttpResponse:
    confirm(request, RemoveShelfForm(request.POST).submit(account_of(request)))
    return redirect(back_or_browse(request))
