"""The screen that sorts tags into groups, and makes, renames, sets up and removes the groups."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.cache import cache_control

from library.errors import InvalidInput, NotFound
from library.index.snapshot import Snapshot
from library.journal.reads import read
from library.journal.writes import Outcome
from library.models import Account, Role
from library.operations import groups
from library.search.groups import every_group
from library.text import starters, tags
from library.tidying.grouped_lists import count_unsorted, tags_to_sort, unsorted
from library.web import addresses
from library.web.access import account_of, requires
from library.web.forms import ActionForm, Text, Texts
from library.web.paging import page_of
from library.web.redirects import redirect
from library.web.submissions import acts_once, confirm

PAGE_SIZE = 120


class GroupForm(ActionForm):
    """Every form of the screen. `group` is the one that is open, and is empty for the tags in no group."""

    action = Text()
    group = Text()
    q = Text()
    tag = Texts()
    all = forms.BooleanField(required=False)
    into = Text()
    name = Text()  # a new one
    proposed = forms.BooleanField(required=False)
    one_per_book = forms.BooleanField(required=False)

    def act(self, account: Account | None, action: str, group: str, name: str, **sent: Any) -> Outcome[Any]:
        if action == "settings":
            return groups.save_group(account, group, is_proposed=sent["proposed"], is_one_per_book=sent["one_per_book"])
        if action == "rename":
            return groups.rename_group(account, group, name)
        if action == "remove":
            return groups.remove_group(account, group)
        if action == "add":
            return groups.sort_tags(account, [name], group)
        ticked = sent["tag"]
        if sent["all"]:
            ticked = [tag for tag, _ in read(lambda snapshot: tags_to_sort(snapshot, group, sent["q"]))]
        if action == "new" and not (ticked and tags.visible(name)):
            return groups.save_group(account, name)
        if not ticked:
            raise InvalidInput("Tick some tags first, and then choose their group.")
        return groups.sort_tags(account, ticked, name if action == "new" else sent["into"])


def _page_after(request: HttpRequest, *_: object) -> str:
    sent = request.POST
    group = {"rename": sent.get("name"), "remove": ""}.get(sent.get("action", ""), sent.get("group"))
    return addresses.with_parameters(reverse("groups"), group=group, q=sent.get("q"), page=sent.get("page"))


@requires(Role.EDITOR)
@acts_once(_page_after)
@cache_control(private=True, no_cache=True)
def sort_into_groups(request: HttpRequest) -> HttpResponse:
    failure = {}
    if request.method == "POST":
        form = GroupForm(request.POST)
        try:
            confirm(request, form.submit(account_of(request)))
            return redirect(_page_after(request))
        except (InvalidInput, NotFound) as error:
            failure = {"error": error, "sent": form.cleaned_data}
    context = read(lambda snapshot: _describe(request, snapshot))
    return TemplateResponse(request, "tidying/groups.html", context | failure, status=400 if failure else 200)


def _describe(request: HttpRequest, snapshot: Snapshot) -> dict[str, Any]:
    typed, asked, every = request.GET.get("q", ""), request.GET.get("group", ""), every_group(snapshot)
    # A group that has gone, as after an undo, leaves the screen at its start.
    group = next((each.group for each in every if tags.identity(each.group.name) == tags.identity(asked)), None)
    left = count_unsorted(snapshot)
    if group or typed:
        page = page_of(request, tags_to_sort(snapshot, group.name if group else "", typed), PAGE_SIZE)
        shown = list(page)
    else:
        page = page_of(request, range(left), PAGE_SIZE)
        shown = unsorted(snapshot, (page.number - 1) * PAGE_SIZE, PAGE_SIZE)
    is_own = group and group.name not in starters.GROUPS
    return {"groups": every, "group": group, "is_own": is_own, "left": left, "q": typed, "page": page, "tags": shown}
