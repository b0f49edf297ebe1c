from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from library import links
from library.access import account_of, requires
from library.errors import InvalidInput
from library.models import Role
from library.operations.shelves import remove_shelf, save_shelf
from library.search.matching import understand
from library.views.confirming import confirm, next_url


@requires(Role.EDITOR)
def save(request: HttpRequest) -> HttpResponse:
    typed = request.POST or request.GET
    context: dict[str, object] = {"name": typed.get("name", ""), "q": typed.get("q", "")}
    if request.method == "POST":
        try:
            query = understand(typed.get("q", ""))
            confirm(request, save_shelf(account_of(request), typed.get("name", ""), query))
            return redirect(links.browse(query))
        except InvalidInput as error:
            context["error"] = error
    return TemplateResponse(request, "browse/save_shelf.html", context)


@requires(Role.EDITOR)
@require_POST
def remove(request: HttpRequest) -> HttpResponse:
    confirm(request, remove_shelf(account_of(request), request.POST.get("name", "")))
    return redirect(next_url(request, "/"))
