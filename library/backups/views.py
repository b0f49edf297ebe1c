"""Downloading an export."""

from django.http import HttpRequest, StreamingHttpResponse
from django.views.decorators.cache import never_cache

from library.backups import exporting
from library.errors import InvalidInput
from library.models import Role
from library.search.matching import understand
from library.web.access import account_of, allows, requires

CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/jsonl; charset=utf-8"}


@requires(Role.READER)
@never_cache
def export(request: HttpRequest) -> StreamingHttpResponse:
    file_format = request.GET.get("format", "jsonl")
    if file_format not in exporting.FORMATS:
        raise InvalidInput(f"The format must be one of {', '.join(exporting.FORMATS)}.")
    with_extra = allows(account_of(request), Role.EDITOR)
    return StreamingHttpResponse(
        exporting.export(understand(request.GET.get("q", "")), file_format, with_extra=with_extra),
        content_type=CONTENT_TYPES[file_format],
        headers={"Content-Disposition": f'attachment; filename="books.{file_format}"'},
    )
