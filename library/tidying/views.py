"""The list of tags, each tag's own page, and the page that suggests what to tidy."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from django import forms
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from library.errors import InvalidInput, NotFound
from library.index.snapshot import Snapshot
from library.journal.conditions import only_if, same_tag
from library.journal.reads import read
from library.journal.vocabulary import vocabulary_at
from library.journal.writes import Outcome
from library.models import Account, Role
from library.operations import groups, tags
from library.operations.tags import TagExists, UnknownChild
from library.query.tree import InGroup, Tag
from library.search.groups import books_in_group, every_group
from library.search.tag_lists import (
    aliases_containing,
    blocked_containing,
    complete_own_tag,
    complete_tag,
    private_tags_containing,
    tags_spelled_like,
    used_once,
)
from library.text.tags import PRIVATE, as_own, identity, is_private
from library.tidying.alike_tags import likely_duplicates
from library.tidying.grouped_lists import count_unsorted, tags_to_sort, unsorted
from library.tidying.one_per_book import conflicts, keep_only
from library.tidying.tag_details import TagDetails, tag_details, tag_tree
from library.web import addresses
from library.web.access import account_of, requires
from library.web.forms import ActionForm, Text
from library.web.page_cache import cached_page
from library.web.paging import page_number, page_of
from library.web.redirects import redirect
from library.web.submissions import acts_once, confirm, next_url

PAGE_SIZE = 120
TAGS_PER_SECTION = 30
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


class SortForm(TagForm):
    def change(self, account: Account | None, name: str, other: str) -> Outcome[None]:
        return groups.sort_tags(account, [name], other)


class MeaningForm(TagForm):
    def change(self, account: Account | None, name: str, other: str) -> Outcome[None]:
        return tags.set_meaning(account, name, other)


class PrivacyForm(TagForm):
    def change(self, account: Account | None, name: str, other: str) -> Outcome[str]:
        return tags.set_privacy(account, name, is_private=self.data["action"] == "make-private")


class KeepForm(ActionForm):
    book = forms.IntegerField(min_value=1, max_value=2**53)
    tag = Text()

    def act(self, account: Account | None, book: int, tag: str) -> Outcome[None]:
        return keep_only(account, book, tag)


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
    "sort": SortForm,
    "set-meaning": MeaningForm,
    "make-private": PrivacyForm,
    "share": PrivacyForm,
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
    elif view in ("group", "private"):
        listed = tags_to_sort(snapshot, typed) if view == "group" else snapshot.private_tags()
        count, context["tags"] = len(listed), listed[offset : offset + PAGE_SIZE]
    elif sort == "count" and not typed.strip():
        count = count_unsorted(snapshot)
        context |= {"tags": unsorted(snapshot, offset, PAGE_SIZE), "every": snapshot.count_tags()[0]}
        context["groups"] = [
            (group.name, members, InGroup(group.name), len(books_in_group(snapshot, group.name)))
            for group, members in every_group(snapshot)
            if members and page == 1
        ]
    else:
        count, context["tags"] = snapshot.list_tags(sort, typed, offset, PAGE_SIZE)
        aliases = aliases_containing(snapshot, typed) if typed.strip() and page == 1 else []
        context |= {"aliases": aliases[:ALIASES_BESIDE_TAGS], "alias_count": len(aliases)}
    if not view and page == 1:
        context["private"] = private_tags_containing(snapshot, typed)
    context |= {"count": count, "per_section": TAGS_PER_SECTION, "page": page_of(request, range(count), PAGE_SIZE)}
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
    """Where a tag's form leads: to the tag's page."""
    return next_url(request, addresses.tag_page(name or _name_after(request)))


def _name_after(request: HttpRequest) -> str:
    """A name that finds the tag once its form has been sent. A shared tag's old one does, as an alias."""
    action, name, other = (request.POST.get(each, "") for each in ("action", "name", "other"))
    if action == "make-private":
        return PRIVATE + name
    if action == "share":
        return name.removeprefix(PRIVATE)
    return PRIVATE + other.removeprefix(PRIVATE) if is_private(name) else name


@requires(Role.READER, signed_in=True)
@acts_once(_page_after)
def change_tag(request: HttpRequest) -> HttpResponse:
    """Merges, renames, links, sorts or shares a tag. `write` lets a reader change only private ones."""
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
    context = {
        "untagged": untagged,
        "used_once": used_once,
        "unsorted": count_unsorted(snapshot),
        "conflicts": conflicts(snapshot),
    }
    page = page_of(request, likely_duplicates(snapshot), DUPLICATES_PER_PAGE)
    return TemplateResponse(request, "tidying/tidy.html", context | {"page": page})


@requires(Role.EDITOR)
@require_POST
@acts_once(lambda *_: reverse("tidy"))
def keep_one_tag(request: HttpRequest) -> HttpResponse:
    confirm(request, KeepForm(request.POST).submit(account_of(request)))
    return redirect("tidy")
