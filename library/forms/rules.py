"""Making and removing rules. One is made only once the person has seen how many books it will change."""

from django import forms

from library.forms.actions import ActionForm, Text, Texts
from library.forms.bulk import PreviewedForm
from library.forms.fields import CheckedField, TagsField, as_validation_error
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.reading import read
from library.journal.vocabulary import vocabulary_at
from library.journal.writing import Outcome
from library.models import Account
from library.operations.rules import Reach, check_search, check_tags, make_rule, reach_of_rule, remove_rule
from library.query.parser import parse
from library.query.tree import Query
from library.search.matching import understand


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

    def reach(self, snapshot: Snapshot) -> Reach:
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
