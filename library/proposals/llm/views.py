"""The page that asks a language model, through the service or by copy and paste, and the one that follows the job."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache

from library import text
from library.errors import InvalidInput, NotFound
from library.index.snapshot import Snapshot
from library.jobs import queue
from library.journal.reads import read
from library.models import Job, Role
from library.proposals import store
from library.proposals.llm import asking, client
from library.proposals.llm import job as llm_job
from library.proposals.llm.question import FOR_A_CHAT, WHAT_IS_SENT, question
from library.search.matching import understand
from library.web import addresses
from library.web.access import account_of, requires
from library.web.redirects import redirect


class Wanted:
    """What the address asks for. `again` is the id of the last answer to disregard, and `all` widens the scope."""

    def __init__(self, request: HttpRequest) -> None:
        self.q, self.tag = request.GET.get("q", ""), text.one_line(request.GET.get("tag", ""))
        self.since = addresses.whole_number(request.GET.get("again")) or 0
        self.is_for_all = "all" in request.GET
        self.query = understand(self.q)

    def address(self, **changes: object) -> str:
        given = {"q": self.q, "tag": self.tag, "again": self.since or None, "all": 1 if self.is_for_all else None}
        return addresses.with_parameters(reverse("ask-llm"), **given | changes)

    def proposals(self) -> str:
        """The page on which the answers about these books are accepted."""
        return _proposals(self.tag, q=self.q, all=1 if self.is_for_all else None)

    def in_scope(self, snapshot: Snapshot, *, widened: bool = False) -> list[int]:
        books = asking.books_in_scope(snapshot, self.query, self.tag, is_for_all=self.is_for_all or widened)
        return list(books.ids.tolist())

    def left(self, snapshot: Snapshot) -> list[int]:
        return asking.unanswered(snapshot, self.in_scope(snapshot), self.tag, self.since)


@requires(Role.EDITOR)
@never_cache
def ask(request: HttpRequest) -> HttpResponse:
    """Says what would be sent, and gives the question to copy. A POST starts the job, or keeps a pasted answer."""
    wanted, failure = Wanted(request), {}
    if request.method == "POST":
        try:
            return _start(request, wanted) if request.POST.get("action") == "ask" else _keep(request, wanted)
        except InvalidInput as error:
            failure = {"error": error, "pasted": request.POST.get("answer", "")}
    context = read(lambda snapshot: _page(snapshot, wanted)) | failure
    return TemplateResponse(request, "proposals/llm/ask.html", context, status=400 if failure else 200)


def _start(request: HttpRequest, wanted: Wanted) -> HttpResponse:
    client.check_is_set_up()
    if not (books := read(wanted.left)):
        return redirect(wanted.address())
    asking.make_proposed(account_of(request), wanted.tag, request.POST.get("group", ""))
    return redirect("ask-llm-job", llm_job.start(account_of(request), books, wanted.tag).pk)


def _keep(request: HttpRequest, wanted: Wanted) -> HttpResponse:
    answer, group, shown = (request.POST.get(name, "") for name in ("answer", "group", "shown"))
    tally = asking.keep_pasted(account_of(request), answer, wanted.tag, group, shown.splitlines())
    left = read(wanted.left)
    next_step = "Now copy the next question." if left else "Now add the proposed tags below."
    messages.success(request, f"{tally} {next_step}")
    return redirect(wanted.address() if left else wanted.proposals())


def _page(snapshot: Snapshot, wanted: Wanted) -> dict[str, Any]:
    among, books = asking.checked_choices(snapshot, wanted.tag), wanted.in_scope(snapshot)
    finished = len(wanted.in_scope(snapshot, widened=True)) - len(books)
    left = asking.unanswered(snapshot, books, wanted.tag, wanted.since)
    latest = queue.jobs_of(llm_job.KIND).defer("arguments").order_by("-started").first()
    return {
        "wanted": wanted,
        "alone": among[0] if wanted.tag else None,
        "groups": asking.groups_for(snapshot, wanted.tag),
        "present_group": asking.present_group(snapshot, wanted.tag),
        "left": len(left),
        "answered": len(books) - len(left),
        "finished": finished,
        "again_url": wanted.address(again=asking.latest_answer()),
        "question": question(among, left, FOR_A_CHAT),
        "shown": "\n".join(choice.tag for choice in among),
        "host": client.host() if client.is_set_up() else "",
        "model": settings.LLM_MODEL,
        "what_is_sent": WHAT_IS_SENT,
        "running": latest if latest and latest.is_working else None,
        "back": wanted.proposals(),
    }


@requires(Role.EDITOR)
@never_cache
def show_job(request: HttpRequest, job_id: int) -> HttpResponse:
    """Shows the job's progress or result. A POST stops or resumes it."""
    if not (job := queue.jobs_of(llm_job.KIND).filter(pk=job_id).first()):
        raise NotFound("That page is kept for a week. The model's answers stay, and are among the proposals.")
    if request.POST.get("action") == "stop":
        queue.stop(job)
        store.ask_for()
        return redirect("ask-llm-job", job.pk)
    if request.POST.get("action") == "go-on":
        return redirect("ask-llm-job", llm_job.resume(job).pk)
    tally, total, back = asking.Tally(**job.report), len(job.arguments["books"]), _proposals(job.arguments["tag"])
    if job.state == Job.State.DONE and job.done == total and "watching" in request.GET:
        messages.success(request, str(tally))
        return redirect(back)
    context = {"job": job, "tally": tally, "total": total, "back": back}
    return TemplateResponse(request, "proposals/llm/job.html", context)


def _proposals(tag: str, **which: object) -> str:
    return addresses.proposals(tag) if tag else addresses.with_parameters(reverse("proposals"), **which)
