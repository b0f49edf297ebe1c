from typing import Any

from django.contrib import messages
from django.contrib.auth import authenticate, login, update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.cache import never_cache

from library.errors import NotFound
from library.forms.accounts import OwnerForm, TokenForm
from library.operations.accounts import check_setup_token, create_owner
from library.operations.tokens import create_token, revoke_token
from library.web import problems
from library.web.access import account_of
from library.web.confirming import sending_of
from library.web.unsent import fields_of, unsent_form


@never_cache
def setup(request: HttpRequest, token: str) -> HttpResponse:
    form = OwnerForm(request.POST or None)
    try:
        is_valid = form.is_valid()
        check_setup_token(token)
        if not is_valid:
            return TemplateResponse(request, "accounts/setup.html", {"form": form})
        owner = form.save(commit=False)
        create_owner(token, owner)
    except NotFound:
        # The form may have been sent twice, and only this answer is seen.
        typed = {"username": request.POST.get("username"), "password": request.POST.get("password1")}
        if not (owner := account_of(request) or (all(typed.values()) and authenticate(request, **typed))):
            raise
    login(request, owner, "django.contrib.auth.backends.ModelBackend")
    return redirect("browse")


class SignIn(LoginView):
    """Carries along a form that was sent while signed out, and then offers it again."""

    template_name = "accounts/login.html"

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_valid(form)
        return problems.offer_again(self.request, self.get_success_url()) if "unsent" in self.request.POST else response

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
    name = tokens.cleaned_data["token_name"]
    new_token = create_token(account, name, sending_of(request)) if name else None
    context = {"form": form, "new_token": new_token, "tokens": account.tokens.order_by("id")}
    return TemplateResponse(request, "accounts/account.html", context)
