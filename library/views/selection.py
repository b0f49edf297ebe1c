from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from library.models import Role
from library.search.results import book_rows
from library.web.access import requires
from library.web.paging import whole_number


@requires(Role.READER)
@never_cache
def list_selected(request: HttpRequest) -> HttpResponse:
    """Names the selected books, of which the browser keeps only the ids."""
    numbers = map(whole_number, request.GET.get("books", "").split())
    ids = dict.fromkeys(filter(None, numbers))
    return render(request, "browse/picked_books.html", {"books": book_rows(list(ids))})
