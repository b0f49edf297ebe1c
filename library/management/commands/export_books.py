import sys
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from library.management.progress import catch_up_visibly
from library.search.matching import understand
from library.transfer import exporting


class Command(BaseCommand):
    help = "Writes books to stdout."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--query", default="", help="only the books that match this search")
        parser.add_argument("--format", default="jsonl", choices=exporting.FORMATS)

    def handle(self, *args: Any, query: str, format: str, **options: Any) -> None:
        parsed = understand(query)
        catch_up_visibly()
        # Bytes, so that the file is UTF-8 whatever the terminal's locale.
        sys.stdout.buffer.writelines(chunk.encode() for chunk in exporting.export(parsed, format))
        sys.stdout.buffer.flush()
