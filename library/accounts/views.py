"""The pages for first set-up, accepting an invitation, signing in and your own account."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import authenticate, update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, SetPasswordForm
from django.contrib.auth.views import LoginView
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, QueryDict
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache

from library.accounts import identities, invitations, single_sign_on
from library.accounts.forms import InvitationForm, NewAccountForm, OwnerForm, PasswordlessAccountForm, TokenForm
from library.accounts.operations import check_setup_token, create_owner
from library.errors import InvalidInput, NotFound
from library.models import Account, Role
from library.web import error_pages
from library.web.access import account_of, sign_in_as
from library.web.error_pages import fields_of, unsent_form
from library.web.redirects import redirect
from library.web.submissions import back_or_browse, idempotency_key_of, next_url
from library.web.tokens import create_token, revoke_token

AccountForm = NewAccountForm | PasswordlessAccountForm


@never_cache
def setup(request: HttpRequest, token: str) -> HttpResponse:
    """Creates the owner, from the one-time link that the server prints."""
    form = OwnerForm(request.POST or None)

    def create(token: str, account: Account) -> None:
        create_owner(token, account, form.cleaned_data["installation_name"])

    return _new_account(request, token, form, "accounts/setup.html", check_setup_token, create)


@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    """Creates an account from an invitation's link, with a password or with single sign-on."""
    if "username" not in request.POST:
        invitations.get_invitation(token)  # Someone who is signed in should also learn that the link is dead.
    if "_single_sign_on" in request.POST:
        return single_sign_on.start(request, "join", request.path)
    identity = None if "password1" in request.POST else single_sign_on.joining_as(request)
    form: AccountForm = NewAccountForm(request.POST or None)
    if identity:
        form = PasswordlessAccountForm(request.POST or None, initial={"username": identity.name})

    def create(token: str, account: Account) -> None:
        invitations.accept(token, account, identity)
        if identity:
            messages.info(request, "Set a password on your account page, in case single sign-on is ever down.")

    return _new_account(
        request, token, form, "accounts/join.html", invitations.get_invitation, create, identity=identity
    )


def _new_account(
    request: HttpRequest,
    token: str,
    form: AccountForm,
    template: str,
    check: Callable[[str], object],
    create: Callable[[str, Account], None],
    **context: object,
) -> HttpResponse:
    """Shows or takes the form behind a one-time link, and signs the new account in.

    `check` and `create` raise NotFound once the link has been used.
    """
    try:
        is_valid = form.is_valid()
        page = TemplateResponse(request, template, {"form": form, "link": check(token), **context})
        if not is_valid:
            return page
        account = form.save(commit=False)
        create(token, account)
    except InvalidInput as error:
        form.add_error(error.field, str(error))
        return page
    except NotFound:
        # The form may have been sent twice, and only this answer is seen.
        typed = {"username": request.POST.get("username", "").strip(), "password": request.POST.get("password1")}
        if not (account := account_of(request) or (all(typed.values()) and authenticate(request, **typed))):
            raise
    sign_in_as(request, account)
    return redirect("browse")


class SignIn(LoginView):
    """The sign-in page. It keeps a form that was sent while signed out, so that it can be sent again afterwards."""

    template_name = "accounts/login.html"

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if "_single_sign_on" not in request.POST:
            return super().post(request, *args, **kwargs)
        # An unsent form waits in its own tab, and its address may take only a POST.
        address = reverse("browse") if "unsent" in request.POST else back_or_browse(request)
        return single_sign_on.start(request, "sign in", address)

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        sign_in_as(self.request, form.get_user())
        address = self.get_success_url()
        return error_pages.ask_to_resend(self.request, address) if "unsent" in self.request.POST else redirect(address)

    def get_redirect_url(self) -> str:
        return next_url(self.request, "")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        unsent = unsent_form(self.request) if "unsent" in self.request.POST else QueryDict()
        return super().get_context_data(unsent=unsent.urlencode(), sent=fields_of(unsent), **kwargs)


@login_required
@never_cache
def show_account(request: HttpRequest) -> HttpResponse:
    """Your account's page. Its forms: single sign-on, password, API tokens and, for administrators, invitations."""
    account = account_of(request)
    assert account
    if "_link" in request.POST:
        return single_sign_on.start(request, "link", request.path)
    if "_unlink" in request.POST:
        identities.unlink(account)
        messages.success(request, "Single sign-on was unlinked. Use your password to sign in.")
        return redirect("account")
    had_a_password, typed = account.has_usable_password(), request.POST if "new_password1" in request.POST else None
    form = (PasswordChangeForm if had_a_password else SetPasswordForm)(account, typed)
    if had_a_password:
        del form.fields["old_password"].widget.attrs["autofocus"]
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password was changed." if had_a_password else "Your password was set.")
        return redirect("account")
    tokens = TokenForm(request.POST)
    if tokens.is_valid() and tokens.cleaned_data["revoke"]:
        revoke_token(account, tokens.cleaned_data["revoke"])
        messages.success(request, "The token was revoked.")
        return redirect("account")
    inviting = InvitationForm(request.POST)
    if not inviting.is_valid():
        raise InvalidInput("There is no such role or invitation.")
    if inviting.has_changed() and not account.is_administrator:
        raise PermissionDenied("Only administrators can invite people.")
    if inviting.cleaned_data["revoke_invitation"]:
        invitations.revoke(inviting.cleaned_data["revoke_invitation"])
        messages.success(request, "The invitation's link no longer works.")
        return redirect("account")
    name = tokens.cleaned_data["token_name"]
    new_token = create_token(account, name, idempotency_key_of(request)) if name else None
    context: dict[str, object] = {"form": form, "new_token": new_token, "tokens": account.tokens.order_by("id")}
    context["identity"] = identities.identity_of(account)
    if account.is_administrator:
        new_link = _invite(request, account, inviting) if inviting.cleaned_data["role"] else None
        context |= {"new_link": new_link, "invitations": invitations.open_invitations(), "roles": Role.choices}
    return TemplateResponse(request, "accounts/account.html", context)


def _invite(request: HttpRequest, inviter: Account, form: InvitationForm) -> str | None:
    """Makes the invitation that the form asks for, and gives its link."""
    token = invitations.invite(
        inviter, form.cleaned_data["role"], form.cleaned_data["invitee"], idempotency_key_of(request)
    )
    if not token:
        messages.info(request, "That invitation has been used, revoked or has expired.")
        return None
    path = reverse("invitation", args=[token])
    return request.build_absolute_uri(f"{settings.PUBLIC_URL}{path}")
