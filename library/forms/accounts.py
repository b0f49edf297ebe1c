from django import forms
from django.contrib.auth.forms import BaseUserCreationForm

from library.forms.actions import Text
from library.models import Account


class OwnerForm(BaseUserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = Account
        fields = ["username"]
        help_texts = {"username": "Letters, digits and @ . + - _"}

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        self.fields["password1"].help_text = "At least 8 characters, and not a common password."
        self.fields["password2"].help_text = ""


class TokenForm(forms.Form):
    """Makes an API token, or revokes one."""

    token_name = Text()
    revoke = forms.IntegerField(required=False, max_value=2**53)
