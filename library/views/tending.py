"""A tag's own page, and the page for tidying up."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from library.analysis.duplicates import likely_duplicates
from library.analysis.tag_details import tag_details
from library.errors import InvalidInput, NotFound
from library.index.snapshot import Snapshot
from library.journal.conditions import only_if
from library.journal.reading import read
from library.journal.writing import Outcome
from library.models import Account, Role
from library.operations import tags
from library.operations.as_shown import same_tag
from library.web import addresses
from library.web.access import account_of, requires
from library.web.confirming import acts_once, confirm, next_url
from library.web.page_cache import cached_page
from library.web.paging import Pager, page_number, whole_number

DUPLICATES_PER_PAGE = 40
# Each takes the page's tag and the text of the form's one field.
ACTIONS: dict[str, Callable[[Account | None, str, str], Outcome[Any]]] = {
    "rename": tags.rename_tag,
    "merge": lambda account, tag, into: tags.merge_tags(account, [tag], into),
    "delete": lambda account, tag, _: tags.delete_tag(account, tag),
    "add-parent": tags.nest_tag,
    "remove-parent": tags.unnest_tag,
    "add-child": lambda account, tag, child: tags.nest_tag(account, child, tag),
    "remove-child": lambda account, tag, child: tags.unnest_tag(account, child, tag),
    "add-alias": lambda account, tag, alias: tags.add_alias(account, alias, tag),
    "remove-alias": lambda account, tag, alias: tags.remove_alias(account, alias, tag),
    "keep-apart": tags.keep_apart,
}


@requires(Role.READER)
@cached_page
def show_tag(request: HttpRequest, snapshot: Snapshot) -> HttpResponse:
    return TemplateResponse(request, "tags/show.html", {"tag": tag_details(snapshot, request.GET.get("name", ""))})


def _page_after(request: HttpRequest, *_: object) -> str:
    """A tag's page is found under its old name too."""
    is_gone = request.POST["action"] == "delete"
    return next_url(request, "/tags/" if is_gone else addresses.tag_page(request.POST.get("name", "")))


@requires(Role.EDITOR)
@acts_once(_page_after)
def change_tag(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return redirect("tags")
    name, action, other = (request.POST.get(field, "") for field in ("name", "action", "other"))
    if action not in ACTIONS:
        raise InvalidInput("The form did not say what to do.")
    try:
        with ExitStack() as conditions:
            conditions.enter_context(only_if(same_tag(name, whole_number(request.POST.get("books")))))
            if action == "merge":
                conditions.enter_context(only_if(same_tag(other)))
            outcome = ACTIONS[action](account_of(request), name, other)
    except (InvalidInput, NotFound) as error:
        context: dict[str, Any] = {"tag": read(lambda snapshot: tag_details(snapshot, name))}
        if isinstance(error, tags.TagExists):
            existing = error.name
            context["into"] = read(lambda snapshot: tag_details(snapshot, existing))
            return TemplateResponse(request, "tags/merge.html", context)
        context |= {"error": error, "failed_action": action, "typed": other}
        return TemplateResponse(request, "tags/show.html", context, status=400)
    confirm(request, outcome)
    return redirect(next_url(request, addresses.tag_page(outcome.result)) if outcome.result else _page_after(request))


@requires(Role.EDITOR)
@cached_page
def tidy(request: HttpRequest, snapshot: Snapshot) -> HttpResponse:
    untagged, used_once = len(snapshot.untagged_books()), snapshot.count_tags()[1]  # Redis before the slow part
    duplicates, page = likely_duplicates(snapshot), page_number(request)
    pager = Pager(page, len(duplicates), DUPLICATES_PER_PAGE, lambda number: f"{request.path}?page={number}")
    if page > pager.last:
        return redirect(pager.url_of(pager.last))
    context = {
        "duplicates": duplicates[(page - 1) * DUPLICATES_PER_PAGE : page * DUPLICATES_PER_PAGE],
        "pager": pager,
        "untagged": untagged,
        "used_once": used_once,
    }
    return TemplateResponse(request, "tags/tidy.html", context)
