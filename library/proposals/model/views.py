"""The page that downloads the sentence model, and shows how far the download and the embedding of books have come."""

from typing import Any, Literal, NamedTuple

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from library.models import Account, Job, Role
from library.proposals.model.embedding_job import books_to_embed, embedded_until, last_embedding_job, retry_embedding
from library.proposals.model.encoder import UnusableModel, can_run_here, checked_fingerprint
from library.proposals.model.fetching import MEGABYTES, hub_name, last_fetch, start_fetching
from library.web.access import account_of, allows, requires
from library.web.redirects import redirect
from library.web.submissions import next_url

MOST_NAMED = 3


class ModelStatus(NamedTuple):
    step: Literal["unsupported", "missing", "unusable", "fetching", "embedding", "failed", "ready"]
    job: Job | None = None
    error: str = ""


def current_status() -> ModelStatus:
    if not can_run_here():
        return ModelStatus("unsupported")
    fetch = last_fetch()
    if fetch and fetch.is_working:
        return ModelStatus("fetching", fetch)
    fetch_error = fetch.error if fetch else ""
    try:
        fingerprint = checked_fingerprint()
    except UnusableModel as error:
        return ModelStatus("unusable", error=f"{error} {fetch_error}".strip())
    if not fingerprint:
        return ModelStatus("missing", error=fetch_error)
    last = last_embedding_job()
    if last and last.is_working and last.done < last.total:
        return ModelStatus("embedding", last)
    if not books_to_embed(fingerprint, embedded_until(last, fingerprint)).exists():
        return ModelStatus("ready")
    if last and last.state == Job.State.FAILED:
        return ModelStatus("failed", error=last.error)
    return ModelStatus("embedding")


def about_model(request: HttpRequest) -> dict[str, Any]:
    """The context for model_status.html. A page with it must not be cached."""
    administrators = Account.objects.filter(is_active=True, role=Role.ADMINISTRATOR).order_by("id")
    return {
        "status": current_status(),
        "may_fetch": allows(account_of(request), Role.ADMINISTRATOR),
        "administrators": administrators.values_list("username", flat=True)[:MOST_NAMED],
        "hub": hub_name(),
        "megabytes": MEGABYTES,
        "here": request.get_full_path(),
    }


@requires(Role.EDITOR)
@require_safe
@never_cache
def show(request: HttpRequest) -> HttpResponse:
    return TemplateResponse(request, "proposals/model.html", about_model(request))


@requires(Role.ADMINISTRATOR)
@require_POST
def fetch(request: HttpRequest) -> HttpResponse:
    start_fetching(account_of(request))
    return redirect(next_url(request, reverse("model")))


@requires(Role.EDITOR)
@require_POST
def embed_again(request: HttpRequest) -> HttpResponse:
    retry_embedding()
    return redirect(next_url(request, reverse("model")))
