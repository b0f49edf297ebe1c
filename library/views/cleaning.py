"""Changing many tags at once. Nothing changes until the person has seen what will."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.cache import cache_control

from library import text
from library.errors import InvalidInput, NotFound
from library.forms import cleaning as forms
from library.index.snapshot import Snapshot
from library.journal.reading import read
from library.models import Role
from library.operations.cleaning import TagSelection, preview
from library.web.access import account_of, requires
from library.web.confirming import acts_once, confirm, next_url

TAGS_SHOWN = 100
FORMS: dict[str, type[forms.CleaningForm]] = {
    "merge": forms.MergeForm,
    "nest": forms.NestForm,
    "split": forms.SplitForm,
    "delete": forms.DeleteForm,
    "block": forms.BlockForm,
    "unblock": forms.UnblockForm,
}


def _back(request: HttpRequest, *_: object) -> str:
    return next_url(request, reverse("tags"))


@requires(Role.EDITOR)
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
    return TemplateResponse(request, "tags/clean.html", context | read(lambda snapshot: _describe(snapshot, form)))


def _form(request: HttpRequest) -> forms.CleaningForm:
    if not (form := FORMS.get(request.GET.get("action", ""))):
        raise InvalidInput("Tick some tags in the list, and choose what to do with them.")
    ticked = list(map(text.storable, request.GET.getlist("tag")))
    selection = TagSelection(ticked, request.GET.get("all", ""), request.GET.get("q", ""), form.needs_existing_tags)
    must_ask = request.method != "POST" and any(field.required for field in form.base_fields.values())
    return form(selection, None if must_ask else request.POST)


def _describe(snapshot: Snapshot, form: forms.CleaningForm) -> dict[str, Any]:
    names = form.selection.names(snapshot)
    found: dict[str, Any] = {"count": len(names), "more": max(0, len(names) - TAGS_SHOWN)}
    try:
        found["preview"] = preview(snapshot, names, form.plan) if names and form.is_valid() else None
    except (InvalidInput, NotFound) as error:
        found["refusal"] = error
    becomes = found["preview"].becomes if found.get("preview") else {}
    shown = sorted(names, key=lambda name: name not in becomes)[:TAGS_SHOWN]
    return found | {"rows": [(name, becomes.get(name)) for name in shown]}
