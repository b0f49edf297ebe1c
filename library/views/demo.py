from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.http import require_POST

from library import text
from library.models import Role
from library.transfer.demo import demo_books, load_demo, remove_demo
from library.web.access import account_of, requires
from library.web.confirming import acts_once, confirm


@requires(Role.EDITOR)
@require_POST
@acts_once(lambda request, change: reverse("browse"))
def load(request: HttpRequest) -> HttpResponse:
    report = load_demo(account_of(request))
    messages.success(request, f"Added {text.counted(report.new, 'demo book')}.", extra_tags=str(report.change or ""))
    return redirect("browse")


@requires(Role.EDITOR)
@acts_once(lambda request, change: reverse("browse"))
def remove(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return TemplateResponse(request, "books/remove_demo.html", {"books": demo_books()})
    confirm(request, remove_demo(account_of(request)))
    return redirect("browse")
