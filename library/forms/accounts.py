from django import forms
from django.contrib.auth.forms import BaseUserCreationForm

from library.forms.actions import Text
from library.models import Account, Role


class NewAccountForm(BaseUserCreationForm):  # type: ignore[type-arg]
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


class InvitationForm(forms.Form):
    """Makes an invitation, or revokes one."""

    invitee = Text()
    role = forms.TypedChoiceField(choices=Role.choices, coerce=int, required=False)
    revoke_invitation = forms.IntegerField(required=False, max_value=2**53)
