"""`manage.py ask_llm`: asks a language model for tags, and keeps its answers as proposals."""

import sys
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser

from library import text
from library.errors import InvalidInput
from library.jobs.runs import Run
from library.journal.reads import read
from library.management.progress import catch_up_visibly, run_visibly, saying_why_it_waits
from library.proposals.llm import asking, client, job
from library.proposals.llm.question import FOR_A_CHAT, WHAT_IS_SENT, question
from library.search.matching import understand


class Command(BaseCommand):
    help = f"Asks a language model about the books that have no genre or topic. It sends {WHAT_IS_SENT}."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--query", default="", help="only the books that match this search")
        parser.add_argument("--again", action="store_true", help="also the books that have an answer")
        parser.add_argument("--all", action="store_true", help="also the books that have a genre or topic")
        parser.add_argument("--tag", default="", help="ask about this tag alone, which may be new")
        parser.add_argument("--group", default="", help="the group for that tag, if it is in none that is proposed")
        by_hand = parser.add_mutually_exclusive_group()
        by_hand.add_argument("--print", action="store_true", help="print the next question for a chat; send nothing")
        by_hand.add_argument("--answer", metavar="FILE", help="keep the answer in this file, or - for standard input")

    def handle(self, *args: Any, query: str, again: bool, tag: str, group: str, **options: Any) -> None:
        if not options["print"] and options["answer"] is None:
            client.check_is_set_up()
        parsed = understand(query)
        catch_up_visibly()
        if options["answer"] is not None:
            self.stdout.write(str(asking.keep_pasted(None, _text_of(options["answer"]), tag, group)))
            return
        since = asking.latest_answer()
        books = read(lambda snapshot: asking.books_in_scope(snapshot, parsed, tag, is_for_all=options["all"]))
        left = read(lambda snapshot: asking.unanswered(snapshot, books.ids.tolist(), tag, since if again else 0))
        if not left:
            said = self.stderr if options["print"] else self.stdout
            said.write(f"No book to ask about; see {'--again' if len(books) else '--all'}.")
        elif options["print"]:
            asked = question(read(lambda snapshot: asking.checked_choices(snapshot, tag)), left, FOR_A_CHAT)
            self.stdout.write(asked.text)
            if rest := len(left) - len(asked.books):
                self.stderr.write(f"That leaves {text.counted(rest, 'book')}: print again after --answer.")
        else:
            self._ask(left, tag, group, since)

    def _ask(self, books: list[int], tag: str, group: str, since: int) -> None:
        if sorted_into := asking.make_proposed(None, tag, group):
            self.stdout.write(f"Sorted {text.quoted(tag)} into {text.quoted(sorted_into)}, so that it is proposed.")
        self.stdout.write(f"Asking {settings.LLM_MODEL} at {client.host()} about {text.counted(len(books), 'book')}.")
        self.stdout.write(f"This sends {WHAT_IS_SENT}.")
        self.stdout.flush()
        run = Run()
        try:
            run_visibly("Asking", saying_why_it_waits(run, job.ask(run, books, tag, since), self.stderr.write))
        finally:
            self.stdout.write(str(tally := asking.Tally(**run.report)))
            if rest := len(books) - tally.answered:
                self.stdout.write(f"No answer yet for {text.counted(rest, 'book')}: run this again to go on.")


def _text_of(name: str) -> str:
    try:
        return (sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()).decode("utf-8-sig", "replace")
    except OSError as error:
        raise InvalidInput(f"{name} cannot be read: {error.strerror}.") from error
