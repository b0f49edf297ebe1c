from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache

from library.models import Role
from library.search.results import HIGHEST_ID, book_rows
from library.web.access import requires
from library.web.paging import whole_number


@requires(Role.READER)
@never_cache
def deleted_books(request: HttpRequest) -> HttpResponse:
    """Says which of these books no longer exist, for an open list that holds on to some outside its result."""
    numbers = map(whole_number, request.GET.get("among", "").split())
    ids = {book for book in numbers if book and 0 < book < HIGHEST_ID}
    return JsonResponse({"deleted": sorted(ids - {book.id for book in book_rows(list(ids))})})
