"""The page that lists, makes and removes rules."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.cache import cache_control, never_cache
from django.views.decorators.http import require_POST

from library.errors import InvalidInput
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.reads import read
from library.journal.vocabulary import vocabulary_at
from library.journal.writes import Outcome
from library.models import Account, Role
from library.query.parser import parse
from library.query.tree import Query
from library.search.matching import understand
from library.tidying.rules import operations
from library.tidying.rules.operations import RuleReach, check_search, check_tags, make_rule, reach_of_rule, remove_rule
from library.web.access import account_of, requires
from library.web.forms import ActionForm, CheckedField, PreviewedForm, TagsField, Text, Texts, as_validation_error
from library.web.redirects import redirect
from library.web.selection import first_few
from library.web.submissions import acts_once, confirm


def _search(typed: str) -> Query:
    check_search(read(vocabulary_at), query := understand(typed))
    return query


class RuleForm(PreviewedForm):
    q = CheckedField(
        _search,
        label="Books that match this search",
        required=False,
        widget=forms.TextInput(attrs={"autocapitalize": "off", "placeholder": "subject:whales OR author:melville"}),
        help_text="An empty search matches every book.",
    )
    add = TagsField(label="get these tags")

    def clean_add(self) -> list[str]:
        with as_validation_error():
            check_tags(read(vocabulary_at), add := self.cleaned_data["add"])
        return list(add)

    def reach(self, snapshot: Snapshot) -> RuleReach:
        return reach_of_rule(snapshot, self.cleaned_data["q"], self.cleaned_data["add"])

    def books(self, snapshot: Snapshot) -> BookSet:
        return self.reach(snapshot).books

    def act(self, account: Account | None, q: Query, add: list[str]) -> Outcome[None]:
        return make_rule(account, q, add)


class RemoveRuleForm(ActionForm):
    q = Text()
    tag = Texts()

    def act(self, account: Account | None, q: str, tag: list[str]) -> Outcome[None]:
        return remove_rule(account, parse(q), tag)


def _the_list(*_: object) -> str:
    return reverse("rules")


@requires(Role.EDITOR)
@never_cache
def list_rules(request: HttpRequest) -> HttpResponse:
    def look(snapshot: Snapshot) -> list[dict[str, Any]]:
        vocabulary = vocabulary_at(snapshot)
        rows = []
        for q, names in operations.list_rules(snapshot):
            blocked = list(filter(vocabulary.is_blocked, names))
            working = "\n".join(name for name in names if name not in blocked)
            rows.append({"q": q, "tags": names, "blocked": blocked, "working": working})
        return rows

    return TemplateResponse(request, "tidying/rules.html", {"rules": read(look)})


@requires(Role.EDITOR)
@acts_once(_the_list)
@cache_control(private=True, no_cache=True)  # With no-store, the Back button could not return to a preview.
def make(request: HttpRequest) -> HttpResponse:
    data = request.POST or (request.GET if "add" in request.GET else None)
    form = RuleForm(data, initial={"q": request.GET.get("q", "")})
    context: dict[str, Any] = {"form": form}

    def preview(snapshot: Snapshot) -> dict[str, Any]:
        reach = form.reach(snapshot)
        return {"reach": reach, "shown": form.shown(reach.books), **first_few(reach.books)}

    if request.method == "POST" and form.was_previewed():
        try:
            confirm(request, form.submit(account_of(request)))
            return redirect(_the_list())
        except InvalidInput as error:
            context["refusal"] = error
    try:
        context |= read(preview) if form.is_valid() else {}
    except InvalidInput as error:
        context["refusal"] = error
    return TemplateResponse(request, "tidying/make_rule.html", context)


@requires(Role.EDITOR)
@require_POST
@acts_once(_the_list)
def remove(request: HttpRequest) -> HttpResponse:
    confirm(request, RemoveRuleForm(request.POST).submit(account_of(request)))
    return redirect(_the_list())
