from django import forms

from library.forms.actions import ActionForm
from library.journal.writing import Outcome
from library.models import Account
from library.operations.undo import undo


class UndoForm(ActionForm):
    change = forms.IntegerField()
    books = forms.IntegerField(required=False)  # as many of the change's as the page showed
    sure = forms.BooleanField(required=False)

    def act(self, account: Account | None, change: int, books: int | None, sure: bool) -> Outcome[str]:
        return undo(account, change, books, is_sure=sure)
