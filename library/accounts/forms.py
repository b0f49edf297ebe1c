"""The forms for new accounts, API tokens, invitations and the installation's name."""

from django import forms
from django.contrib.auth.forms import BaseUserCreationForm, UsernameField

from library.accounts.operations import clean_name
from library.models import Account, Role
from library.models.journal import DEFAULT_NAME, LONGEST_NAME
from library.web.forms import CheckedField, Text


class NameForm(forms.Form):
    """Names the installation."""

    installation_name = CheckedField(
        clean_name,
        label="Name of this library",
        help_text="Optional. Anyone who reaches the sign-in page sees it.",
        required=False,
        widget=forms.TextInput({"placeholder": DEFAULT_NAME, "maxlength": LONGEST_NAME, "autocomplete": "off"}),
    )


class NewAccountForm(BaseUserCreationForm):  # type: ignore[type-arg]
    class Meta:
        model = Account
        fields = ["username"]
        help_texts = {"username": "Letters, digits and @ . + - _"}

    def __init__(self, *args: object) -> None:
        super().__init__(*args)
        self.fields["password1"].help_text = "At least 8 characters, and not a common password."
        self.fields["password2"].help_text = ""


class PasswordlessAccountForm(forms.ModelForm):  # type: ignore[type-arg]
    """Names an account that will use single sign-on."""

    class Meta(NewAccountForm.Meta):
        field_classes = {"username": UsernameField}

    def save(self, commit: bool = True) -> Account:
        self.instance.set_unusable_password()
        account: Account = super().save(commit)
        return account


class OwnerForm(NewAccountForm):
    """Makes the first account, and names the installation."""

    installation_name = NameForm.base_fields["installation_name"]


class TokenForm(forms.Form):
    """Makes an API token, or revokes one."""

    token_name = Text()
    revoke = forms.IntegerField(required=False, max_value=2**53)


class InvitationForm(forms.Form):
    """Makes an invitation, or revokes one."""

    invitee = Text()
    role = forms.TypedChoiceField(choices=Role.choices, coerce=int, required=False)
    revoke_invitation = forms.IntegerField(required=False, max_value=2**53)
