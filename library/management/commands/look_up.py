"""`manage.py look_up`: fills empty fields from Open Library."""

from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser

from library import text
from library.jobs.runs import Run
from library.journal.reads import read
from library.lookup.filling import Tally, earlier_results, questions_about
from library.lookup.job import isbns_first, look_up, minimum_duration
from library.lookup.open_library import endpoints
from library.management.progress import catch_up_visibly, run_visibly, saying_why_it_waits
from library.search.matching import matching, understand


class Command(BaseCommand):
    help = f"Fills books' empty fields from Open Library. It sends {endpoints.WHAT_IS_SENT}."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--query", default="", help="only the books that match this search")
        parser.add_argument("--again", action="store_true", help="also the books that were looked up before")

    def handle(self, *args: Any, query: str, again: bool, **options: Any) -> None:
        endpoints.check_is_on()
        parsed = understand(query)
        catch_up_visibly()
        matches = read(lambda snapshot: matching(snapshot, parsed).ids.tolist())
        known = {} if again else earlier_results(matches)
        if known:
            self.stdout.write(f"Leaving out {text.counted(len(known), 'book')} looked up before; see --again.")
        if not (books := isbns_first([book for book in matches if book not in known])):
            self.stdout.write("No book to look up.")
            return
        self.stdout.write(f"Looking up {text.counted(len(books), 'book')} at {settings.OPENLIBRARY_URL}.")
        self.stdout.write(f"This sends {endpoints.WHAT_IS_SENT}.")
        if time := minimum_duration(books):
            self.stdout.write(f"It takes at least {time}.")
        self.stdout.flush()
        run = Run()
        try:
            run_visibly("Looking up", saying_why_it_waits(run, look_up(run, books), self.stderr.write))
        finally:
            self._report(Tally(**run.report))

    def _report(self, tally: Tally) -> None:
        self.stdout.write(f"{tally}.")
        said = dict(tally.first_mismatched)
        for book, ours in questions_about(said).items():
            self.stdout.write(f"{text.quoted(ours.title)} has the ISBN of {said[book]}: {ours.isbn}.")
