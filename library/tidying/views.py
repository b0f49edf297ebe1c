"""The list of tags, each tag's own page, and the page that suggests what to tidy."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from django import forms
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.response import TemplateResponse

from library.errors import InvalidInput, NotFound
from library.index.snapshot import Snapshot
from library.journal.conditions import only_if, same_tag
from library.journal.reads import read
from library.journal.vocabulary import vocabulary_at
from library.journal.writes import Outcome
from library.models import Account, Role
from library.operations import tags
from library.operations.tags import TagExists, UnknownChild
from library.query.tree import Tag
from library.search.tag_lists import (
    aliases_containing,
    blocked_containing,
    complete_own_tag,
    complete_tag,
    tags_spelled_like,
    used_once,
)
from library.text.tags import as_own, identity
from library.tidying.alike_tags import likely_duplicates
from library.tidying.tag_details import TagDetails, tag_details, tag_tree
from library.web import addresses
from library.web.access import account_of, requires
from library.web.forms import ActionForm, Text
from library.web.page_cache import cached_page
from library.web.paging import page_number, page_of
from library.web.redirects import redirect
from library.web.submissions import acts_once, confirm, next_url

PAGE_SIZE = 120
ALIASES_BESIDE_TAGS = 9
DUPLICATES_PER_PAGE = 40


class TagForm(ActionForm):
    name = Text()
    other = Text()
    books = forms.IntegerField(required=False)  # as many as the page showed

    def act(self, account: Account | None, name: str, other: str, books: int | None) -> Outcome[Any]:
        with only_if(same_tag(name, books)):
            return self.change(account, name, other)

    def change(self, account: Account | None, name: str, other: str) -> Outcome[Any]:
        raise NotImplementedError


class MergeForm(TagForm):
    def change(self, account: Account | None, name: str, other: str) -> Outcome[str]:
        with only_if(same_tag(other)):
            return tags.merge_tags(account, [name], into=other)


class RenameForm(TagForm):
    def change(self, account: Account | None, name: str, other: str) -> Outcome[str]:
        return tags.rename_tag(account, name, other)


class LinkForm(TagForm):
    """Nests, aliases or keeps apart the page's tag and one other."""

    # Each action's operation, and whether the other tag is its first argument.
    ACTIONS: ClassVar[dict[str, tuple[Callable[..., Outcome[None]], bool]]] = {
        "add-parent": (tags.nest_tag, False),
        "remove-parent": (tags.unnest_tag, False),
        "add-child": (partial(tags.nest_tag, may_make_child=False), True),
        "add-new-child": (tags.nest_tag, True),
        "remove-child": (tags.unnest_tag, True),
        "add-alias": (tags.add_alias, True),
        "remove-alias": (tags.remove_alias, True),
        "keep-apart": (tags.keep_apart, False),
    }

    def change(self, account: Account | None, name: str, other: str) -> Outcome[None]:
        operation, is_other_first = self.ACTIONS[self.data["action"]]
        return operation(account, other, name) if is_other_first else operation(account, name, other)


FORMS: dict[str, type[TagForm]] = {
    "merge": MergeForm,
    "rename": RenameForm,
    **dict.fromkeys(LinkForm.ACTIONS, LinkForm),
}


@requires(Role.READER)
@cached_page
def list_tags(request: HttpRequest, snapshot: Snapshot) -> HttpResponse:
    typed, view, page = request.GET.get("q", ""), request.GET.get("view"), page_number(request)
    sort = "name" if request.GET.get("sort") == "name" else "count"
    offset, count = (page - 1) * PAGE_SIZE, 0
    context: dict[str, object] = {"q": typed, "sort": sort, "view": view}
    if view == "tree":
        context["tree"] = tag_tree(snapshot)
    elif view == "aliases":
        aliases = aliases_containing(snapshot, typed)
        count, context["aliases"] = len(aliases), aliases[offset : offset + PAGE_SIZE]
    elif view == "blocked":
        blocked = blocked_containing(snapshot, typed)
        count, context["blocked"] = len(blocked), blocked[offset : offset + PAGE_SIZE]
    elif view == "once":
        count, context["tags"] = used_once(snapshot, offset, PAGE_SIZE)
    else:
        count, context["tags"] = snapshot.list_tags(sort, typed, offset, PAGE_SIZE)
        aliases = aliases_containing(snapshot, typed) if typed.strip() and page == 1 else []
        context |= {"aliases": aliases[:ALIASES_BESIDE_TAGS], "alias_count": len(aliases)}
    context |= {"count": count, "page": page_of(request, range(count), PAGE_SIZE)}
    return TemplateResponse(request, "tidying/tags.html", context)


@requires(Role.READER)
def complete(request: HttpRequest) -> HttpResponse:
    """Completes what is typed in a box for one tag. `exact` marks the tag that the text names."""

    def offers(snapshot: Snapshot) -> list[dict[str, object]]:
        typed, is_own_only = request.GET["q"], "own" in request.GET
        named = vocabulary_at(snapshot).resolve(as_own(typed) if is_own_only else typed)
        return [
            {"tag": tag, "count": count, "query": str(Tag(tag)), "exact": identity(tag) == named}
            for tag, count in (complete_own_tag if is_own_only else complete_tag)(snapshot, typed)
        ]

    return JsonResponse({"tags": read(offers) if "q" in request.GET else []})


@requires(Role.READER)
@cached_page
def show_tag(request: HttpRequest, snapshot: Snapshot) -> HttpResponse:
    return TemplateResponse(request, "tidying/tag.html", {"tag": tag_details(snapshot, request.GET.get("name", ""))})


def _page_after(request: HttpRequest, *_: object, name: str | None = None) -> str:
    """Where a tag's form leads: to the tag's page, which its old name finds too."""
    return next_url(request, addresses.tag_page(name or request.POST.get("name", "")))


@requires(Role.EDITOR)
@acts_once(_page_after)
def change_tag(request: HttpRequest) -> HttpResponse:
    """Merges, renames or links a tag."""
    if request.method != "POST":
        return redirect("tags")
    if (action := request.POST.get("action")) not in FORMS:
        raise InvalidInput("The form did not say what to do.")
    form = FORMS[action](request.POST)
    try:
        outcome = form.submit(account_of(request))
    except TagExists as error:
        context = {"tag": _details(form.cleaned_data["name"]), "into": _details(error.name)}
        return TemplateResponse(request, "tidying/merge_tags.html", context)
    except (InvalidInput, NotFound) as error:
        typed = form.cleaned_data["other"]
        failure = {"error": error, "failed_action": action, "typed": typed}
        if isinstance(error, UnknownChild):
            failure |= {"is_unknown": True, "meant": read(lambda snapshot: tags_spelled_like(snapshot, typed))}
        return TemplateResponse(
            request, "tidying/tag.html", {"tag": _details(form.cleaned_data["name"]), **failure}, status=400
        )
    confirm(request, outcome)
    return redirect(_page_after(request, name=outcome.result))


def _details(name: str) -> TagDetails:
    return read(lambda snapshot: tag_details(snapshot, name))


@requires(Role.EDITOR)
@cached_page
def tidy(request: HttpRequest, snapshot: Snapshot) -> HttpResponse:
    untagged, used_once = len(snapshot.untagged_books()), snapshot.count_tags()[1]  # Redis before the slow part
    page = page_of(request, likely_duplicates(snapshot), DUPLICATES_PER_PAGE)
    return TemplateResponse(request, "tidying/tidy.html", {"page": page, "untagged": untagged, "used_once": used_once})
