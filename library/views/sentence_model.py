from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from library.jobs.model_fetching import start_fetching
from library.jobs.reading_trigger import retry_reading
from library.models import Role
from library.web.access import account_of, requires
from library.web.confirming import next_url


@requires(Role.EDITOR)
@require_safe
@never_cache
def show(request: HttpRequest) -> HttpResponse:
    return TemplateResponse(request, "model/page.html")


@requires(Role.ADMINISTRATOR)
@require_POST
def fetch(request: HttpRequest) -> HttpResponse:
    start_fetching(account_of(request))
    return redirect(next_url(request, reverse("model")))


@requires(Role.EDITOR)
@require_POST
def read_again(request: HttpRequest) -> HttpResponse:
    retry_reading()
    return redirect(next_url(request, reverse("model")))
