"""Tagging or deleting many books at once. Nothing changes until the person has seen how many will."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.views.decorators.cache import cache_control

from library import text
from library.books.forms import as_meant, check_one_per_book
from library.errors import InvalidInput
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.reads import read
from library.journal.vocabulary import vocabulary_at
from library.journal.writes import Outcome
from library.models import Account, Role
from library.operations.books import Selection, books_to_retag, delete_books, retag_books, selected
from library.search.facets import top_tags
from library.search.groups import private_tags_among
from library.web import addresses
from library.web.access import account_of, allows, requires
from library.web.forms import PreviewedForm, TagsField
from library.web.redirects import redirect
from library.web.selection import first_few, selection_of
from library.web.submissions import acts_once, confirm, next_url

MOST_NAMED = 3
MOST_OFFERED = 10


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

    def __init__(self, selection: Selection, data: Any, account: Account | None) -> None:
        super().__init__(selection, data)
        self.account = account
        if not allows(account, Role.EDITOR):
            self.fields["add"].help_text = "Tags that you add are private: only you see them. A status works too."
            self.fields["remove"].help_text = "Only your private tags and your status can be removed."

    def clean_add(self) -> list[str]:
        check_one_per_book(added := as_meant(self.account, self.cleaned_data["add"]))
        return added

    def clean_remove(self) -> list[str]:
        return as_meant(self.account, self.cleaned_data["remove"])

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


@requires(Role.READER, signed_in=True)
@acts_once(_back)
@cache_control(private=True, no_cache=True)  # With no-store, the Back button could not return to a preview.
def bulk_edit(request: HttpRequest) -> HttpResponse:
    """Shows the form, then a preview, and makes the change when the previewed form is sent again."""
    selection, action = selection_of(request), request.POST.get("action")
    account, data = account_of(request), request.POST if action else None
    is_editor = allows(account, Role.EDITOR)
    if action == "delete" and not is_editor:
        raise PermissionDenied("Only editors can delete books. Ask an administrator.")
    form = BulkDeleteForm(selection, data) if action == "delete" else BulkTagsForm(selection, data, account)
    context: dict[str, Any] = {"form": form, "back": _back(request), "is_deleting": action == "delete"}
    is_valid = form.is_valid()
    if form.was_previewed():
        try:
            confirm(request, form.submit(account))
            return redirect(_back(request))
        except InvalidInput as error:
            context["refusal"] = error

    def describe(snapshot: Snapshot) -> dict[str, Any]:
        if not is_valid:
            return _describe(selection, snapshot, is_editor)
        books = form.books(snapshot)
        kept = still_inherited(snapshot, selected(snapshot, selection), form.cleaned_data.get("remove", []))
        vocabulary = vocabulary_at(snapshot)
        groups = (vocabulary.one_per_book.get(vocabulary.resolve(tag)) for tag in form.cleaned_data.get("add", []))
        preview = {"to_change": len(books), "shown": form.shown(books), "inherited": kept}
        return _describe(selection, snapshot, is_editor) | preview | {"replaced": sorted(set(filter(None, groups)))}

    return TemplateResponse(request, "books/bulk.html", context | read(describe))


def _describe(selection: Selection, snapshot: Snapshot, is_editor: bool) -> dict[str, Any]:
    books = selected(snapshot, selection)
    removable = [*top_tags(snapshot, books, MOST_OFFERED if is_editor else 0), *private_tags_among(snapshot, books)]
    return {
        "count": len(books),
        **first_few(books),
        "common_tags": [each.tag for each in sorted(removable, key=lambda each: -each.books)[:MOST_OFFERED]],
    }
