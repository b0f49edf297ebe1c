"""`manage.py export_books`: writes books to stdout."""

import sys
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from library.backups import exporting
from library.journal.readers import acting_as, reader_of
from library.management.accounts import account_named, add_account_option
from library.management.progress import catch_up_visibly
from library.search.matching import understand


class Command(BaseCommand):
    help = "Writes books to stdout."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--query", default="", help="only the books that match this search")
        parser.add_argument("--format", default="jsonl", choices=exporting.FORMATS)
        add_account_option(parser)

    def handle(self, *args: Any, query: str, format: str, **options: Any) -> None:
        with acting_as(reader_of(account_named(options["account"]))):
            parsed = understand(query)
            catch_up_visibly()
            chunks = exporting.export(parsed, format)
        # Bytes, so that the file is UTF-8 whatever the terminal's locale.
        sys.stdout.buffer.writelines(chunk.encode() for chunk in chunks)
        sys.stdout.buffer.flush()
