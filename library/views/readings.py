"""Keeping your own readings, which every role may."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.views.decorators.http import require_POST

from library.forms.readings import MarkForm, ReadingForm
from library.models import Role
from library.models.books import get_book
from library.views.books import page_of_its_book
from library.web.access import account_of, is_scripted, requires
from library.web.confirming import acts_once, back_or_browse, confirm


@requires(Role.READER, signed_in=True)
@require_POST
@acts_once(back_or_browse)
def mark(request: HttpRequest) -> HttpResponse:
    """Sets or clears a status or stars. A plain form comes back to its page; the script gets just what was done."""
    outcome = MarkForm(request.POST).submit(account_of(request))
    if is_scripted(request):
        return TemplateResponse(
            request, "books/marked.html", {"change": outcome.change, "back": back_or_browse(request)}
        )
    confirm(request, outcome)
    return redirect(back_or_browse(request))


@requires(Role.READER, signed_in=True)
@acts_once(page_of_its_book)
def edit(request: HttpRequest, book_id: int) -> HttpResponse:
    book = get_book(book_id)
    form = ReadingForm(request.POST if request.method == "POST" else None, instance=book)
    if form.is_valid():
        confirm(request, form.submit(account_of(request)))
        return redirect(book)
    return TemplateResponse(request, "books/reading_form.html", {"form": form, "book": book})
