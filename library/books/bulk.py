"""Tagging or deleting many books at once. Nothing changes until the person has seen how many will."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django import forms
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.views.decorators.cache import cache_control

from library import text
from library.errors import InvalidInput
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.reads import read
from library.journal.vocabulary import vocabulary_at
from library.journal.writes import Outcome
from library.models import Account, Role
from library.operations.books import Selection, books_to_retag, delete_books, retag_books, selected
from library.search.facets import top_tags
from library.web import addresses
from library.web.access import account_of, requires
from library.web.forms import PreviewedForm, TagsField
from library.web.redirects import redirect
from library.web.selection import first_few, selection_of
from library.web.submissions import acts_once, confirm, next_url

MOST_NAMED = 3


class Inherited(NamedTuple):
    """A removed tag that some books would still have, through a tag nested under it."""

    tag: str
    books: int
    through: str  # some of the nested tags, in words


def still_inherited(snapshot: Snapshot, books: BookSet, removed: Sequence[str]) -> list[Inherited]:
    """The removed tags that some of the books would keep, through nested tags that are not being removed."""
    vocabulary = vocabulary_at(snapshot)
    going = {vocabulary.resolve(name) for name in removed}
    found = []
    for tag in sorted(going & vocabulary.children.keys()):
        under = {each for each in vocabulary.parents if tag in vocabulary.ancestors(each)} - going
        if under and (keeping := books & snapshot.books_including_nested(under)):
            # A book can be under one of those only through a tag that is going, so its own tags decide.
            held = snapshot.identities_on(keeping.ids.tolist()).values()
            causes = [each for own in held if (each := under.intersection(own))]
            if names := [vocabulary.spellings[each] for each in sorted(set().union(*causes))]:
                through = text.quoted_names(names[:MOST_NAMED], "tag")
                if len(names) > MOST_NAMED:
                    through += f" and {text.counted(len(names) - MOST_NAMED, 'other tag')}"
                found.append(Inherited(vocabulary.spellings[tag], len(causes), through))
    return found


class BulkForm(PreviewedForm):
    def __init__(self, selection: Selection, data: Any = None) -> None:
        super().__init__(data)
        self.selection = selection

    def books(self, snapshot: Snapshot) -> BookSet:
        return selected(snapshot, self.selection)


class BulkDeleteForm(BulkForm):
    def act(self, account: Account | None) -> Outcome[None]:
        return delete_books(account, self.selection)


class BulkTagsForm(BulkForm):
    add = TagsField(label="Tags to add")
    remove = TagsField(label="Tags to remove", help_text="Other tags are left alone.")

    def clean(self) -> dict[str, Any]:
        if not self.errors and not any(self.cleaned_data.values()):
            raise forms.ValidationError("Name a tag to add or to remove.")
        return self.cleaned_data

    def books(self, snapshot: Snapshot) -> BookSet:
        return books_to_retag(snapshot, self.selection, **self.cleaned_data)

    def act(self, account: Account | None, add: list[str], remove: list[str]) -> Outcome[None]:
        return retag_books(account, self.selection, add, remove)


def _back(request: HttpRequest, *_: object) -> str:
    return next_url(request, addresses.browse(request.GET.get("q", "")))


@requires(Role.EDITOR)
@acts_once(_back)
@cache_control(private=True, no_cache=True)  # With no-store, the Back button could not return to a preview.
def bulk_edit(request: HttpRequest) -> HttpResponse:
    """Shows the form, then a preview, and makes the change when the previewed form is sent again."""
    selection, action = selection_of(request), request.POST.get("action")
    form = (BulkDeleteForm if action == "delete" else BulkTagsForm)(selection, request.POST if action else None)
    context: dict[str, Any] = {"form": form, "back": _back(request), "is_deleting": action == "delete"}
    is_valid = form.is_valid()
    if form.was_previewed():
        try:
            confirm(request, form.submit(account_of(request)))
            return redirect(_back(request))
        except InvalidInput as error:
            context["refusal"] = error

    def describe(snapshot: Snapshot) -> dict[str, Any]:
        if not is_valid:
            return _describe(selection, snapshot)
        books = form.books(snapshot)
        kept = still_inherited(snapshot, selected(snapshot, selection), form.cleaned_data.get("remove", []))
        return _describe(selection, snapshot) | {"to_change": len(books), "shown": form.shown(books), "inherited": kept}

    return TemplateResponse(request, "books/bulk.html", context | read(describe))


def _describe(selection: Selection, snapshot: Snapshot) -> dict[str, Any]:
    books = selected(snapshot, selection)
    return {
        "count": len(books),
        **first_few(books),
        "common_tags": [facet.tag for facet in top_tags(snapshot, books, 10)],
    }
