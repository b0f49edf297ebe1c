"""The background job that asks the service, a batch at a time. The stored answers are its checkpoint."""

import time
from collections.abc import Generator, Iterator
from concurrent.futures import wait
from dataclasses import asdict

from django.conf import settings

from library.errors import InvalidInput
from library.jobs import queue
from library.jobs.runs import Progress, Run, Waiting
from library.journal.head import write_lock
from library.journal.reads import read
from library.models import Account, Job
from library.proposals import store
from library.proposals.llm import client
from library.proposals.llm.asking import Tally, checked_choices, keep, latest_answer, unanswered
from library.proposals.llm.question import FEWEST_BOOKS, FOR_A_SERVICE, question
from library.proposals.llm.reply import read_reply

KIND = "ask-llm"
SECONDS_BEFORE_RETRIES = (2, 15, 60)
LONGEST_WAIT = 300
SECONDS_BETWEEN_YIELDS = 0.05
MOST_USELESS_REPLIES = 3  # in a row. Each may cost money.


def start(account: Account | None, books: list[int], tag: str) -> Job:
    """Queues the job. Only one runs at a time, so that no book is paid for twice."""
    client.check_is_set_up()
    with write_lock():
        if not (running := queue.jobs_of(KIND).working().first()):
            return queue.start(KIND, account, books=books, tag=tag, since=latest_answer())
    if running.arguments["tag"] != tag or not set(books) <= set(running.arguments["books"]):
        raise InvalidInput("The model is being asked about other books just now: try again when that is done.")
    return running


def resume(job: Job) -> Job:
    """Goes on with the books that still have no answer. If another job is running, returns that one instead."""
    client.check_is_set_up()
    with write_lock():
        if running := queue.jobs_of(KIND).working().first():
            return running
        job.refresh_from_db()
        job.report["waiting"] = ""
        queue.start_again(job)
        return job


def ask(run: Run, books: list[int], tag: str, since: int) -> Iterator[Progress]:
    """The job itself: asks about each book that has no answer later than `since`, and stores each reply."""
    client.check_is_set_up()
    try:
        yield from _ask_in_batches(run, books, tag, since)
    except client.AskingFailed:
        store.ask_for()
        raise
    store.ask_for()


def _ask_in_batches(run: Run, books: list[int], tag: str, since: int) -> Iterator[Progress]:
    left = read(lambda snapshot: unanswered(snapshot, books, tag, since))
    done, useless = len(books) - len(left), 0
    # Books that a reply skipped, or was cut off before, get one more try in smaller batches.
    for size in (FOR_A_SERVICE, FOR_A_SERVICE._replace(books=FEWEST_BOOKS)):
        skipped: list[int] = []
        while left:
            among, revision = read(lambda snapshot: (checked_choices(snapshot, tag), snapshot.revision))
            asked = question(among, left, size)
            left = left[len(asked.books) + asked.gone :]
            done += asked.gone
            if not asked.books:
                yield Progress(done, len(books))
                continue
            said = yield from _completion(run, asked.text, Waiting(done, len(books)))
            reply = read_reply(said.text, among, asked=asked.books, is_cut_off=said.is_cut_off)
            done += len(reply.books)
            with run.saving():
                keep(reply, among, revision, settings.LLM_MODEL)
                run.report = asdict(Tally(**run.report).add(reply))
                run.record(done=done)
            skipped += [book for book in asked.books if book not in reply.books]
            if (useless := 0 if reply.books else useless + 1) >= MOST_USELESS_REPLIES:
                why = "are cut off before their first line" if said.is_cut_off else "have no line in the form asked for"
                raise client.AskingFailed(f"The model's answers {why}. Try another model.")
            yield Progress(done, len(books))
        left = skipped


def _completion(run: Run, text: str, waiting: Waiting) -> Generator[Progress, None, client.Completion]:
    """Asks, and retries a temporary failure. It yields all the while, so that other jobs run and Stop works."""
    pauses = list(SECONDS_BEFORE_RETRIES)
    while True:
        request = client.complete(text)
        while not wait([request], SECONDS_BETWEEN_YIELDS).done:
            yield waiting
        try:
            return request.result()
        except client.TemporaryFailure as failure:
            if not pauses or failure.seconds > LONGEST_WAIT:
                raise
            until = time.monotonic() + max(pauses.pop(0), failure.seconds)
            _say(run, f"{failure} Waiting to try again.")
        yield waiting
        while time.monotonic() < until:
            time.sleep(SECONDS_BETWEEN_YIELDS)
            yield waiting
        _say(run, "")


def _say(run: Run, why: str) -> None:
    with run.saving():
        run.report["waiting"] = why
