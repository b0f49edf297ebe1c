"""The page that merges, nests, splits, deletes or blocks many tags at once, after a preview of what will change."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.cache import cache_control

from library import text
from library.errors import InvalidInput, NotFound
from library.index.snapshot import Snapshot
from library.journal.draft import Draft
from library.journal.reads import read
from library.journal.vocabulary import Kind
from library.journal.writes import Outcome
from library.models import Account, Change, Role
from library.operations import tags as operations
from library.text import tags
from library.tidying.bulk import Explanation, TagSelection, clean, preview
from library.tidying.splitting import split
from library.web.access import account_of, allows, requires
from library.web.forms import ActionForm, CheckedField
from library.web.redirects import redirect
from library.web.submissions import acts_once, confirm, next_url

TAGS_SHOWN = 100


class CleaningForm(ActionForm):
    """One thing to do to many tags. A subclass does it on a draft in `plan`, for both the preview and the save."""

    explanation = ""
    takes_away = False
    needs_existing_tags = True
    # EDIT instead, where imports must not bring back what the change takes off a book.
    kind = Change.Kind.ORGANISING

    def __init__(self, selection: TagSelection, data: Any) -> None:
        super().__init__(data)
        self.selection = selection

    def plan(self, draft: Draft, names: list[str]) -> Explanation:
        raise NotImplementedError

    def act(self, account: Account | None, **_: object) -> Outcome[None]:
        return clean(account, self.selection, self.plan, self.data["shown"], self.kind)


def _tag_field(label: str) -> forms.Field:
    attributes = {"data-one-tag": True, "autocomplete": "off", "autocapitalize": "off", "autofocus": True}
    widget = forms.TextInput(attributes)
    widget.template_name = "tidying/tag_input.html"
    return CheckedField(tags.clean, label=label, widget=widget, help_text="One of these tags, another, or a new one.")


class MergeForm(CleaningForm):
    explanation = "Their books, aliases and nesting go to one tag, and their names stay as its aliases."
    into = _tag_field("Merge into")

    def plan(self, draft: Draft, names: list[str]) -> Explanation:
        remarks = _about_target(draft, self.cleaned_data["into"])
        operations.merge(draft, names, self.cleaned_data["into"])
        return Explanation(remarks)


class NestForm(CleaningForm):
    explanation = "They stay on their books, and a search for the broader tag finds those books too."
    under = _tag_field("Nest under")

    def plan(self, draft: Draft, names: list[str]) -> Explanation:
        remarks = _about_target(draft, self.cleaned_data["under"])
        return Explanation([*remarks, *operations.nest(draft, names, self.cleaned_data["under"])])


class SplitForm(CleaningForm):
    explanation = "Their books get the parts instead."
    kind = Change.Kind.EDIT
    broadest = forms.ChoiceField(
        label="Make the parts",
        choices={
            "": "Separate tags",
            "first": "Nested, the broadest first: Fiction / Fantasy / Epic",
            "last": "Nested, the broadest last: Mars -- Fiction",
        },
        required=False,
        widget=forms.RadioSelect,
    )
    at = forms.CharField(
        label="Split at",
        required=False,
        strip=False,
        max_length=20,
        help_text="Leave this empty to split only where it is clear. Type / to split AC/DC too.",
    )

    def plan(self, draft: Draft, names: list[str]) -> Explanation:
        done = split(draft, names, **self.cleaned_data)
        return Explanation(
            [*_saved_searches(draft, done.gone), *done.remarks, *_links_lost(draft, Kind.ALIAS, Kind.PARENT)],
            done.becomes,
        )


class DeleteForm(CleaningForm):
    explanation = "They are taken off their books. The books stay."
    takes_away = True
    kind = Change.Kind.EDIT

    def plan(self, draft: Draft, names: list[str]) -> Explanation:
        operations.delete(draft, names)
        return Explanation(
            [
                *_saved_searches(draft, draft.deleted_tags),
                *_moved_up(draft),
                *_links_lost(draft, Kind.ALIAS, Kind.PARENT),
            ]
        )


class BlockForm(CleaningForm):
    explanation = "They are taken off their books, and no import or proposal will bring them."
    takes_away = True
    needs_existing_tags = False

    def plan(self, draft: Draft, names: list[str]) -> Explanation:
        remarks = [remark for name in names for remark in _about_alias(draft, name)]
        if aliases := operations.block(draft, names):
            remarks.append(f"Their aliases are blocked too: {text.quoted_names(aliases, 'name')}.")
        remarks += [*_moved_up(draft), *_links_lost(draft, Kind.PARENT)]
        return Explanation([*_saved_searches(draft, draft.deleted_tags), *remarks])


class UnblockForm(CleaningForm):
    explanation = "Imports and proposals may bring them again. To put them back on their books, undo the blocking."
    needs_existing_tags = False

    def plan(self, draft: Draft, names: list[str]) -> Explanation:
        operations.unblock(draft, names)
        return Explanation()


def _about_alias(draft: Draft, name: str) -> list[str]:
    alias = draft.vocabulary.aliases.get(tags.identity(name))
    return [f"{text.quoted(name)} is an alias, so this is about {text.quoted(alias.target)}."] if alias else []


def _about_target(draft: Draft, name: str) -> list[str]:
    is_new = not draft.is_a_tag(draft.vocabulary.resolve(name))
    return [f"{text.quoted(name)} will be a new tag."] if is_new else _about_alias(draft, name)


def _links_lost(draft: Draft, *kinds: str) -> list[str]:
    return [f"This removes {pair.described}." for pair in draft.link_differences()[1] if pair.kind in kinds]


def _moved_up(draft: Draft) -> list[str]:
    parents = text.quoted_names(sorted({parent for _, parent in draft.moved_up}), "broader tag")
    return [f"Their books and the tags under them move up to {parents}."] if draft.moved_up else []


def _saved_searches(draft: Draft, going: Iterable[str]) -> list[str]:
    """Names the rules that go, and the rules and shelves that ask about a tag that goes.

    These remarks come first, as a preview shows only a few.
    """
    gone = set(map(tags.identity, going))
    saved = [*draft.vocabulary.of_kind(Kind.RULE), *draft.vocabulary.shelves.values()]
    left = [f"Check {pair.described}: its search names a tag that goes." for pair in saved if pair.dependencies & gone]
    return [*_links_lost(draft, Kind.RULE), *left]


FORMS: dict[str, type[CleaningForm]] = {
    "merge": MergeForm,
    "nest": NestForm,
    "split": SplitForm,
    "delete": DeleteForm,
    "block": BlockForm,
    "unblock": UnblockForm,
}


def _back(request: HttpRequest, *_: object) -> str:
    return next_url(request, reverse("tags"))


@requires(Role.READER, signed_in=True)
@acts_once(_back)
@cache_control(private=True, no_cache=True)  # With no-store, the Back button could not return to a preview.
def clean_tags(request: HttpRequest) -> HttpResponse:
    """The address says what to do to which tags. The form is sent for a preview, and then with `shown` to act."""
    form = _form(request)
    context: dict[str, Any] = {"form": form, "action": request.GET["action"], "back": _back(request)}
    if form.is_valid() and "shown" in request.POST:
        try:
            confirm(request, form.submit(account_of(request)))
            return redirect(_back(request))
        except (InvalidInput, NotFound) as error:
            context["refusal"] = error
    return TemplateResponse(
        request, "tidying/clean_tags.html", context | read(lambda snapshot: _describe(snapshot, form))
    )


def _form(request: HttpRequest) -> CleaningForm:
    if not (form := FORMS.get(request.GET.get("action", ""))):
        raise InvalidInput("Tick some tags in the list, and choose what to do with them.")
    ticked = list(map(text.storable, request.GET.getlist("tag")))
    selection = TagSelection(ticked, request.GET.get("all", ""), request.GET.get("q", ""), form.needs_existing_tags)
    if not allows(account_of(request), Role.EDITOR) and (selection.every or not all(map(tags.is_private, ticked))):
        raise PermissionDenied("Only editors can change shared tags. Ask an administrator.")
    must_ask = request.method != "POST" and any(field.required for field in form.base_fields.values())
    return form(selection, None if must_ask else request.POST)


def _describe(snapshot: Snapshot, form: CleaningForm) -> dict[str, Any]:
    names = form.selection.names(snapshot)
    found: dict[str, Any] = {"count": len(names), "more": max(0, len(names) - TAGS_SHOWN)}
    try:
        found["preview"] = preview(snapshot, names, form.plan) if names and form.is_valid() else None
    except (InvalidInput, NotFound) as error:
        found["refusal"] = error
    becomes = found["preview"].becomes if found.get("preview") else {}
    shown = sorted(names, key=lambda name: name not in becomes)[:TAGS_SHOWN]
    return found | {"rows": [(name, becomes.get(name)) for name in shown]}
