"""`manage.py sync_calibre`: takes Calibre's changes, and can send it ours."""

from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.utils import timezone

from library import text
from library.calibre import choices, outgoing
from library.calibre.client import CalibreProblem
from library.calibre.sync import Sync
from library.jobs.runs import Run
from library.management.progress import catch_up_visibly, run_visibly

MOST_TAGS_SHOWN = 20


class Command(BaseCommand):
    help = "Takes the changes of the library in BOOKTAGS_CALIBRE; with --send, also gives it the tags."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--send", action="store_true", help="also send tags, and leave sending turned on")
        parser.add_argument("--dry-run", action="store_true", help="say what would happen; save and send nothing")

    def handle(self, *args: Any, send: bool, dry_run: bool, **options: Any) -> None:
        sync, was_sending = Sync(Run()), choices.current().is_sending
        catch_up_visibly()
        try:
            run_visibly("Syncing", sync.preview(send=send) if dry_run else sync.steps(send=send))
        except CalibreProblem as error:
            if sync.taken or sync.sent:
                self._report(sync)
            reached = choices.current().reached
            when = f" It was last reached on {timezone.localtime(reached):%Y-%m-%d at %H:%M}." if reached else ""
            raise CalibreProblem(f"{error}{when}") from None
        self._report(sync)
        if dry_run:
            if send:
                self._report_waiting(sync)
            self.stdout.write("Nothing was saved or sent.")
        elif send and not was_sending:
            self.stdout.write("Sending is now on, so the server sends later changes by itself.")

    def _report(self, sync: Sync) -> None:
        self.stdout.write(str(sync))
        for detail in sync.taken.details("Calibre") if sync.taken else ():
            self.stdout.write(f"{detail.text}: {'; '.join(detail.examples)}")
        for row, problem in sync.taken.problems if sync.taken else ():
            self.stderr.write(f"Row {row}: {problem}", style_func=str)

    def _report_waiting(self, sync: Sync) -> None:
        self.stdout.write(f"To Calibre: the tags of {text.counted(len(sync.waiting), 'book')}.")
        for verb, tags in zip(("Add", "Remove"), outgoing.by_tag(sync.waiting), strict=True):
            if tags:
                listed = "; ".join(f"{tag} ({books:,})" for tag, books in tags[:MOST_TAGS_SHOWN])
                self.stdout.write(f"  {verb}: {listed}{'; …' * (len(tags) > MOST_TAGS_SHOWN)}")
        if sync.taken:
            self.stdout.write("Taking Calibre's changes may alter that: sync without --send first to see all of it.")
