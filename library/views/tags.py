from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from library import links
from library.access import requires
from library.index.snapshot import Snapshot
from library.journal.reading import read
from library.models import Role
from library.page_cache import cached_page
from library.query.tree import Tag
from library.search.results import complete_tag
from library.views.paging import Pager, page_number

PAGE_SIZE = 120


@requires(Role.READER)
@cached_page
def list_tags(request: HttpRequest, snapshot: Snapshot) -> HttpResponse:
    typed, page = request.GET.get("q", ""), page_number(request)
    sort = "name" if request.GET.get("sort") == "name" else "count"

    count, tags = snapshot.list_tags(
        "by_name" if sort == "name" else "by_use", typed, (page - 1) * PAGE_SIZE, PAGE_SIZE
    )
    pager = Pager(page, count, PAGE_SIZE, lambda n: links.with_parameters("/tags/", q=typed, sort=sort, page=n))
    if page > pager.last:
        return redirect(pager.url_of(pager.last))
    context = {"q": typed, "sort": sort, "count": count, "tags": tags, "pager": pager}
    return TemplateResponse(request, "tags/list.html", context)


@requires(Role.READER)
def complete(request: HttpRequest) -> HttpResponse:
    """Completes the first of up to three texts that any tag contains."""
    texts = request.GET.getlist("q")[:3]
    found = read(lambda snapshot: next(filter(None, (complete_tag(snapshot, typed) for typed in texts)), []))
    return JsonResponse({"tags": [{"tag": tag, "count": count, "query": str(Tag(tag))} for tag, count in found]})
