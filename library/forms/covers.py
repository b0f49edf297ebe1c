from typing import Any

from django import forms

from library.errors import InvalidInput
from library.formats.images import as_cover
from library.forms.actions import ActionForm
from library.journal.writing import Outcome
from library.models import Account
from library.operations.covers import set_cover


class CoverForm(ActionForm):
    """Sets a book's cover, or removes it."""

    picture = forms.FileField(required=False)
    remove = forms.BooleanField(required=False)

    def __init__(self, book_id: int, *args: Any) -> None:
        super().__init__(*args)
        self.book_id = book_id

    def act(self, account: Account | None, picture: Any, remove: bool) -> Outcome[None]:
        if not (picture or remove):
            raise InvalidInput("Choose a picture first.")
        return set_cover(account, self.book_id, None if remove else as_cover(picture))
