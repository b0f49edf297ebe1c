"""Progress bars for commands. They go to stderr, and only to a terminal."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from library.index.snapshot import Snapshot
from library.jobs.runs import Run
from library.journal.catch_up import catch_up


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with how much is done, and of how much. The bar appears at the first call."""

    @cache
    def start() -> Callable[[int, int], None]:
        from rich.console import Console  # Slow to import, and most commands show no bar.
        from rich.progress import MofNCompleteColumn, Progress

        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
        task = stack.enter_context(bar).add_task(description, visible=False)
        return lambda done, total: bar.update(task, completed=done, total=total, visible=True)

    with ExitStack() as stack:
        yield lambda done, total: start()(done, total) if sys.stderr.isatty() else None


def run_visibly(description: str, steps: Iterable[tuple[int, int]]) -> None:
    """Does a job's work in the foreground, as in `run_visibly("Looking up", look_up(Run(), books))`."""
    with progress_bar(description) as show:
        for done, total in steps:
            show(done, total)


def saying_why_it_waits(
    run: Run, steps: Iterable[tuple[int, int]], say: Callable[[str], None]
) -> Iterator[tuple[int, int]]:
    """Passes the steps on, and says each new reason for waiting that the job reports."""
    said = ""
    for step in steps:
        if (why := run.report.get("waiting", "")) and why != said:
            say(why)
        said = why
        yield step


def catch_up_visibly() -> Snapshot:
    with progress_bar("Building the tag index") as show:
        return catch_up(show)
