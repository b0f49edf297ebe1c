"""Downloading an export."""

from django.http import HttpRequest, StreamingHttpResponse
from django.views.decorators.cache import never_cache

from library.backups import exporting
from library.errors import InvalidInput
from library.models import Role
from library.search.matching import understand
from library.web.access import account_of, allows, requires

FILES = {
    "csv": ("books.csv", "text/csv"),
    "jsonl": ("books.jsonl", "application/jsonl"),
    "goodreads": ("goodreads_library_export.csv", "text/csv"),
}


@requires(Role.READER)
@never_cache
def export(request: HttpRequest) -> StreamingHttpResponse:
    file_format = request.GET.get("format", "jsonl")
    if file_format not in exporting.FORMATS:
        raise InvalidInput(f"The format must be one of {', '.join(exporting.FORMATS)}.")
    name, content_type = FILES[file_format]
    with_extra = allows(account_of(request), Role.EDITOR)
    return StreamingHttpResponse(
        exporting.export(understand(request.GET.get("q", "")), file_format, with_extra=with_extra),
        content_type=f"{content_type}; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )
