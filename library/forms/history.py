from django import forms

from library.forms.actions import ActionForm
from library.journal.conditions import only_if
from library.journal.writing import Outcome
from library.models import Account
from library.operations.as_shown import no_larger
from library.operations.undo import undo


class UndoForm(ActionForm):
    change = forms.IntegerField()
    books = forms.IntegerField(required=False)  # as many of the change's as the page showed

    def act(self, account: Account | None, change: int, books: int | None) -> Outcome[str]:
        with only_if(no_larger(change, books)):
            return undo(account, change)
