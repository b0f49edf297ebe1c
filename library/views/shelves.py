from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from library.errors import InvalidInput
from library.forms.shelves import RemoveShelfForm, SaveShelfForm
from library.models import Role
from library.search.matching import understand
from library.web import addresses
from library.web.access import account_of, requires
from library.web.confirming import acts_once, back_or_browse, confirm


def _the_shelf(request: HttpRequest, *_: object) -> str:
    return addresses.shelf(request.POST["name"], understand(request.POST.get("q", "")))


@requires(Role.EDITOR)
@acts_once(_the_shelf)
def save(request: HttpRequest) -> HttpResponse:
    form, error = SaveShelfForm(request.POST or request.GET), None
    if request.method == "POST":
        try:
            confirm(request, form.submit(account_of(request)))
            return redirect(_the_shelf(request))
        except InvalidInput as refusal:
            error = refusal
    return TemplateResponse(
        request,
        "browse/save_shelf.html",
        {"name": form.data.get("name", ""), "q": form.data.get("q", ""), "error": error},
    )


@requires(Role.EDITOR)
@require_POST
@acts_once(back_or_browse)
def remove(request: HttpRequest) -> HttpResponse:
    confirm(request, RemoveShelfForm(request.POST).submit(account_of(request)))
    return redirect(back_or_browse(request))
