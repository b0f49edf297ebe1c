from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from library.errors import InvalidInput
from library.journal.conditions import only_if
from library.models import Role
from library.operations.as_shown import same_shelf
from library.operations.shelves import remove_shelf, save_shelf
from library.search.matching import understand
from library.web import addresses
from library.web.access import account_of, requires
from library.web.confirming import acts_once, confirm, next_url


@requires(Role.EDITOR)
@acts_once(lambda request, change: addresses.shelf(request.POST["name"], request.POST.get("q", "")))
def save(request: HttpRequest) -> HttpResponse:
    typed = request.POST or request.GET
    context: dict[str, object] = {"name": typed.get("name", ""), "q": typed.get("q", "")}
    if request.method == "POST":
        try:
            query = understand(typed.get("q", ""))
            confirm(request, save_shelf(account_of(request), typed.get("name", ""), query))
            return redirect(addresses.shelf(typed["name"], query))
        except InvalidInput as error:
            context["error"] = error
    return TemplateResponse(request, "browse/save_shelf.html", context)


@requires(Role.EDITOR)
@require_POST
@acts_once(lambda request, change: next_url(request, "/"))
def remove(request: HttpRequest) -> HttpResponse:
    name = request.POST.get("name", "")
    with only_if(same_shelf(name, request.POST.get("shown", ""))):
        confirm(request, remove_shelf(account_of(request), name))
    return redirect(next_url(request, "/"))
