"""The installation's name, and the manifest that lets a phone add it to its home screen."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import authenticate, login, update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm
from django.contrib.auth.views import LoginView
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, JsonResponse, QueryDict
from django.template.response import TemplateResponse
from django.templatetags.static import static
from django.urls import reverse
from django.views.decorators.cache import never_cache

from library.accounts import invitations
from library.accounts.forms import InvitationForm, NameForm, NewAccountForm, OwnerForm, TokenForm
from library.accounts.operations import check_setup_token, create_owner, name_installation
from library.errors import InvalidInput, NotFound
from library.journal import head
from library.models import Account, Catalogue, Role
from library.web import error_pages
from library.web.access import account_of, requires
from library.web.error_pages import fields_of, unsent_form
from library.web.redirects import redirect
from library.web.submissions import idempotency_key_of, next_url
from library.web.tokens import create_token, revoke_token

ICONS = [("icon-192", 192, "any"), ("icon-512", 512, "any"), ("maskable-512", 512, "maskable")]


@never_cache
def setup(request: HttpRequest, token: str) -> HttpResponse:
    form = OwnerForm(request.POST or None)

    def create(token: str, account: Account) -> None:
        create_owner(token, account, form.cleaned_data["installation_name"])

    return _new_account(request, token, form, "accounts/setup.html", check_setup_token, create)


@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    if request.method != "POST":
        invitations.get_invitation(token)  # Someone who is signed in should also learn that the link is dead.
    form = NewAccountForm(request.POST or None)
    return _new_account(request, token, form, "accounts/join.html", invitations.get_invitation, invitations.accept)


def _new_account(
    request: HttpRequest,
    token: str,
    form: NewAccountForm,
    template: str,
    check: Callable[[str], object],
    create: Callable[[str, Account], None],
) -> HttpResponse:
    """Answers a one-time link, whose `check` and `create` raise NotFound once it is used, and signs its account in."""
    try:
        is_valid = form.is_valid()
        page = TemplateResponse(request, template, {"form": form, "link": check(token)})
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
    login(request, account, "django.contrib.auth.backends.ModelBackend")
    return redirect("browse")


class SignIn(LoginView):
    """Carries along a form that was sent while signed out, and then offers it again."""

    template_name = "accounts/login.html"

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        login(self.request, form.get_user())
        address = self.get_success_url()
        return error_pages.offer_again(self.request, address) if "unsent" in self.request.POST else redirect(address)

    def get_redirect_url(self) -> str:
        return next_url(self.request, "")

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        unsent = unsent_form(self.request) if "unsent" in self.request.POST else QueryDict()
        return super().get_context_data(unsent=unsent.urlencode(), sent=fields_of(unsent), **kwargs)


@login_required
@never_cache
def show_account(request: HttpRequest) -> HttpResponse:
    account = account_of(request)
    assert account
    form = PasswordChangeForm(account, request.POST if "old_password" in request.POST else None)
    del form.fields["old_password"].widget.attrs["autofocus"]
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password was changed.")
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


@requires(Role.ADMINISTRATOR)
@never_cache
def name_installation_page(request: HttpRequest) -> HttpResponse:
    form = NameForm(request.POST or None, initial={"installation_name": Catalogue.objects.get().name})
    if not form.is_valid():
        return TemplateResponse(request, "accounts/name.html", {"form": form})
    name_installation(form.cleaned_data["installation_name"])
    messages.success(request, "The name was saved.")
    return redirect("name-installation")


@never_cache
def manifest(request: HttpRequest) -> HttpResponse:
    """Describes the site as an app. It is open to all, since browsers ask for it without cookies."""
    name, home = head.latest().name, reverse("browse")
    icons = [
        {"src": static(f"booktags/icons/{file}.png"), "sizes": f"{side}x{side}", "type": "image/png", "purpose": use}
        for file, side, use in ICONS
    ]
    app = {
        "id": home,
        "name": name,
        "short_name": name,
        "start_url": home,
        "scope": home,
        "display": "standalone",
        "theme_color": "#ffffff",  # --card and --paper in base.css
        "background_color": "#faf8f3",
        "icons": icons,
    }
    return JsonResponse(app, content_type="application/manifest+json")
