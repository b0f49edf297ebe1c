from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import PasswordChangeForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.cache import never_cache

from library.access import account_of
from library.forms.accounts import OwnerForm
from library.operations.accounts import check_setup_token, create_owner
from library.operations.tokens import create_token, revoke_token
from library.views.paging import whole_number


@never_cache
def setup(request: HttpRequest, token: str) -> HttpResponse:
    check_setup_token(token)
    form = OwnerForm(request.POST or None)
    if not form.is_valid():
        return TemplateResponse(request, "accounts/setup.html", {"form": form})
    owner = form.save(commit=False)
    create_owner(token, owner)
    login(request, owner, "django.contrib.auth.backends.ModelBackend")
    return redirect("browse")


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
    if token_id := whole_number(request.POST.get("revoke")):
        revoke_token(account, token_id)
        messages.success(request, "The token was revoked.")
        return redirect("account")
    new_token = create_token(account, request.POST["token_name"]) if "token_name" in request.POST else None
    context = {"form": form, "new_token": new_token, "tokens": account.tokens.order_by("id")}
    return TemplateResponse(request, "accounts/account.html", context)
