"""The import pages: choosing a file, previewing it, following its import, and the books that it lacked."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.views.decorators.cache import never_cache

from library import text
from library.errors import InvalidInput, NotFound
from library.importing import sources, uploads
from library.importing.files.delimited import encoding_label
from library.importing.forms import DecisionForm, FileForm, OptionsForm
from library.importing.report import Report
from library.index.snapshot import Snapshot
from library.journal.history import Undos, books_changed_by
from library.journal.reads import read
from library.models import Change, Role, Upload
from library.query.tree import ChangedBy
from library.search.results import book_rows
from library.web import addresses
from library.web.access import account_of, requires
from library.web.forms import LARGEST_UPLOAD
from library.web.paging import page_of
from library.web.redirects import redirect

MISSING_PER_PAGE = 100


@requires(Role.EDITOR)
@never_cache
def choose_file(request: HttpRequest) -> HttpResponse:
    account = account_of(request)
    assert account
    form = FileForm(request.POST, request.FILES)
    if form.is_valid():
        return redirect(uploads.receive(account, form.cleaned_data["file"]))
    recent = Upload.objects.filter(account=account, discarded=False).select_related("job").order_by("-id")[:10]
    context = {"largest": LARGEST_UPLOAD, "uploads": recent, "sources": read(sources.listed)}
    return TemplateResponse(request, "importing/choose.html", context)


@requires(Role.EDITOR)
@never_cache
def missing_books(request: HttpRequest, source_id: int) -> HttpResponse:
    """Lists the books that a source's last file lacked, to be kept or deleted."""

    def look(snapshot: Snapshot) -> dict[str, Any]:
        if not (source := next((each for each in sources.listed(snapshot) if each.last.source_id == source_id), None)):
            raise NotFound("You have no such source. Its imports may have been undone.")
        page = page_of(request, source.missing, MISSING_PER_PAGE)
        return {"source": source, "page": page, "books": book_rows(list(page))}

    return TemplateResponse(request, "importing/missing.html", read(look))


@requires(Role.EDITOR)
@never_cache
def upload(request: HttpRequest, upload_id: int) -> HttpResponse:
    decision = DecisionForm(request.POST)
    action = decision.cleaned_data["action"] if decision.is_valid() else None
    # In one query, or a job that ends between two would seem to have left its step unfinished.
    upload = Upload.objects.filter(pk=upload_id, account=account_of(request)).select_related("job").first()
    if not upload:
        raise NotFound("There is no such upload. Uploads are kept for a day.")
    if upload.discarded and action != "discard":
        raise NotFound(f"{upload.name} was discarded. To import it, choose the file again.")
    form = OptionsForm(upload, request.POST if action in ("preview", "import") else None)
    if action == "discard":
        return _discard(request, upload)
    if action == "import":
        try:
            uploads.start_import(upload, None if form.has_changed() else decision.cleaned_data["shown"])
        except InvalidInput as error:
            return _show(request, upload, form, refusal=str(error))
    elif form.is_valid():
        uploads.start_preview(upload, form.options())
    else:
        return _show(request, upload, form)
    return redirect(upload)


def _discard(request: HttpRequest, upload: Upload) -> HttpResponse:
    uploads.discard(upload)
    if change := _change_in_effect(upload):
        how = "had already finished," if upload.step == Upload.Step.IMPORTED else "stopped"
        saved = (
            f"The import of {upload.name} {how} with {text.counted(_books_saved(change), 'book')} saved, listed below."
        )
        messages.info(request, saved, extra_tags=str(change.pk))
        return redirect(addresses.browse(ChangedBy(change.pk)))
    if upload.step == Upload.Step.IMPORTING:
        messages.info(request, f"The import of {upload.name} stopped with no book saved.")
    return redirect("import")


def _change_in_effect(upload: Upload) -> Change | None:
    """What the upload has imported so far, unless that has been undone."""
    change = upload.change
    return change if change and not Undos().undone_by(change.pk) else None


def _books_saved(change: Change) -> int:
    """Counts a book once, though several batches may have changed it."""
    return len(books_changed_by(change.pk))


def _show(request: HttpRequest, upload: Upload, form: OptionsForm, refusal: str = "") -> HttpResponse:
    if upload.is_working:
        return TemplateResponse(request, "importing/working.html", {"upload": upload, "job": upload.job})
    report = Report(**upload.findings.get("report", {}))
    books_url = addresses.browse(ChangedBy(report.change) if report.change else "")
    if upload.step == Upload.Step.IMPORTED and "watching" in request.GET:
        problems = " Its problems are listed under Import." if report.problem_count else ""
        messages.success(request, f"Imported {upload.name}: {report}.{problems}", extra_tags=str(report.change or ""))
        return redirect(books_url)
    context = {**upload.findings, "upload": upload, "form": form, "report": report, "books_url": books_url}
    if encoding := upload.findings.get("options", {}).get("encoding"):
        context |= {"encoding": encoding_label(encoding), "is_unicode": encoding.startswith("utf")}
    if upload.step != Upload.Step.IMPORTED and (change := _change_in_effect(upload)):
        context |= {"books_saved": _books_saved(change), "books_url": addresses.browse(ChangedBy(change.pk))}
    is_unreadable = upload.step == Upload.Step.REFUSED and not form.menus
    context |= {"refusal": refusal, "needs_preview": refusal or not (upload.previewed_with or is_unreadable)}
    return TemplateResponse(request, "importing/upload.html", context)
