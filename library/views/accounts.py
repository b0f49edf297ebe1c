from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import PasswordChangeForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.cache import never_cache

from library.forms.accounts import OwnerForm
from library.operations.accounts import check_setup_token, create_owner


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
def change_password(request: HttpRequest) -> HttpResponse:
    assert request.user.is_authenticated
    form = PasswordChangeForm(request.user, request.POST or None)
    if not form.is_valid():
        return TemplateResponse(request, "accounts/password.html", {"form": form})
    update_session_auth_hash(request, form.save())
    messages.success(request, "Your password was changed.")
    return redirect("browse")
