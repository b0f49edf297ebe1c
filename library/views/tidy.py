"""The page for tidying up tags."""

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from library.analysis.duplicates import likely_duplicates
from library.index.snapshot import Snapshot
from library.models import Role
from library.web.access import requires
from library.web.page_cache import cached_page
from library.web.paging import page_of

DUPLICATES_PER_PAGE = 40


@requires(Role.EDITOR)
@cached_page
def tidy(request: HttpRequest, snapshot: Snapshot) -> HttpResponse:
    untagged, used_once = len(snapshot.untagged_books()), snapshot.count_tags()[1]  # Redis before the slow part
    page = page_of(request, likely_duplicates(snapshot), DUPLICATES_PER_PAGE)
    return TemplateResponse(request, "tags/tidy.html", {"page": page, "untagged": untagged, "used_once": used_once})
