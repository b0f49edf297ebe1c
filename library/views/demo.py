from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from library import text
from library.access import account_of, requires
from library.models import Role
from library.operations.demo import demo_books, load_demo, remove_demo
from library.views.confirming import confirm


@requires(Role.EDITOR)
@require_POST
def load(request: HttpRequest) -> HttpResponse:
    messages.success(request, f"Added {text.counted(load_demo(account_of(request)), 'demo book')}.")
    return redirect("browse")


@requires(Role.EDITOR)
def remove(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return TemplateResponse(request, "books/remove_demo.html", {"count": len(demo_books())})
    confirm(request, remove_demo(account_of(request)))
    return redirect("browse")
