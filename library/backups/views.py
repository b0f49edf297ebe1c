"""The page of backups, and downloading a backup or an export."""

from contextlib import suppress

from django.conf import settings
from django.http import FileResponse, HttpRequest, HttpResponse, StreamingHttpResponse
from django.template.response import TemplateResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from library.backups import exporting, folder, job
from library.errors import InvalidInput, NotFound
from library.models import Role
from library.search.matching import understand
from library.web.access import account_of, allows, requires
from library.web.redirects import redirect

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


@requires(Role.ADMINISTRATOR)
@never_cache
def list_backups(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        job.start()
        return redirect("backups")
    last = job.last_job()  # Before the files, or a job that ends in between would seem to have made none.
    backups = folder.listed()
    context = {
        "job": last,
        "backups": backups,
        "lacks_room": folder.lacks_room(backups),
        "folder": settings.BACKUP_DIR.absolute(),
        "is_daily": settings.DAILY_BACKUPS,
        "latest": folder.LATEST_KEPT,
        "days": folder.DAYS_KEPT,
        "weeks": folder.WEEKS_KEPT,
    }
    return TemplateResponse(request, "backups/list.html", context)


@requires(Role.ADMINISTRATOR)
@require_safe
@never_cache
def download(request: HttpRequest, name: str) -> FileResponse:
    for backup in folder.listed():
        if backup.path.name == name:
            with suppress(FileNotFoundError):
                return FileResponse(backup.path.open("rb"), as_attachment=True)
    raise NotFound("There is no such backup. Newer ones may have taken its place.")
