"""Progress bars for commands. They go to stderr, and only to a terminal."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from library.index.snapshot import Snapshot
from library.jobs.runs import Run
from library.journal.catch_up import catch_up


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to call with how much is done, and of how much."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as progress:
        task = progress.add_task(description, visible=False)
        yield lambda done, total: progress.update(task, completed=done, total=total, visible=True)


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
