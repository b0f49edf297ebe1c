from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from library.analysis.tag_details import tag_tree
from library.index.snapshot import Snapshot
from library.journal.reading import read
from library.journal.vocabulary import vocabulary_at
from library.models import Role
from library.query.tree import Tag
from library.search.completion import complete_tag
from library.web import addresses
from library.web.access import requires
from library.web.page_cache import cached_page
from library.web.paging import Pager, page_number

PAGE_SIZE = 120


@requires(Role.READER)
@cached_page
def list_tags(request: HttpRequest, snapshot: Snapshot) -> HttpResponse:
    typed, view, page = request.GET.get("q", ""), request.GET.get("view"), page_number(request)
    sort = "name" if request.GET.get("sort") == "name" else "count"
    offset, count = (page - 1) * PAGE_SIZE, 0
    context: dict[str, object] = {"q": typed, "sort": sort, "view": view}
    if view == "tree":
        context["tree"] = tag_tree(snapshot)
    elif view == "aliases":
        aliases = [pair for _, pair in sorted(vocabulary_at(snapshot).aliases.items())]
        count, context["aliases"] = len(aliases), aliases[offset : offset + PAGE_SIZE]
    elif view == "once":
        every, count = snapshot.count_tags()
        _, context["tags"] = snapshot.list_tags("count", "", every - count + offset, PAGE_SIZE)
    else:
        count, context["tags"] = snapshot.list_tags(sort, typed, offset, PAGE_SIZE)
    pager = Pager(
        page, count, PAGE_SIZE, lambda n: addresses.with_parameters("/tags/", q=typed, sort=sort, view=view, page=n)
    )
    if page > pager.last:
        return redirect(pager.url_of(pager.last))
    return TemplateResponse(request, "tags/list.html", {**context, "count": count, "pager": pager})


@requires(Role.READER)
def complete(request: HttpRequest) -> HttpResponse:
    """Completes the first of up to three texts that any tag contains."""
    texts = request.GET.getlist("q")[:3]
    found = read(lambda snapshot: next(filter(None, (complete_tag(snapshot, typed) for typed in texts)), []))
    return JsonResponse({"tags": [{"tag": tag, "count": count, "query": str(Tag(tag))} for tag, count in found]})
