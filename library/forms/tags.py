"""The forms of a tag's page. Each acts only if the tag is still as the page showed it."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from django import forms

from library.forms.actions import ActionForm, Text
from library.journal.conditions import only_if
from library.journal.writing import Outcome
from library.models import Account
from library.operations import tags
from library.operations.as_shown import same_tag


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
