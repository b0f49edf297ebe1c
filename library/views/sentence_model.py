from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from library.jobs.model_fetching import start_fetching
from library.jobs.reading_trigger import retry_reading
from library.models import Role
from library.web.access import account_of, requires


@requires(Role.EDITOR)
@require_safe
@never_cache
def show(request: HttpRequest) -> HttpResponse:
    return TemplateResponse(request, "model/page.html")


@requires(Role.ADMINISTRATOR)
@require_POST
def fetch(request: HttpRequest) -> HttpResponse:
    start_fetching(account_of(request))
    return _back(request)


@requires(Role.EDITOR)
@require_POST
def read_again(request: HttpRequest) -> HttpResponse:
    retry_reading()
    return _back(request)


def _back(request: HttpRequest) -> HttpResponse:
    address = request.POST.get("next", "")
    is_ours = address.startswith("/") and url_has_allowed_host_and_scheme(address, None)
    return redirect(address if is_ours else "model")
