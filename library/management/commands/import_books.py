from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from library import text
from library.errors import InvalidInput
from library.formats.recognition import open_file
from library.formats.records import Options
from library.formats.sources.spreadsheet import HEADERS
from library.formats.tables import NoTitleColumn
from library.jobs.runs import Progress
from library.management.accounts import account_named, add_account_option
from library.management.progress import catch_up_visibly, run_visibly
from library.transfer.importing.importer import import_batches
from library.transfer.importing.preview import preview_batches
from library.transfer.importing.report import Report


class Command(BaseCommand):
    help = "Imports books from a file, recognising its format from its content, or from a Calibre library folder."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        add_account_option(parser)
        parser.add_argument("--dry-run", action="store_true", help="say what would happen, and save nothing")
        parser.add_argument("--encoding", default="", help="such as utf-8 or cp1250")
        parser.add_argument("--tag-separator", default="", help="what stands between a spreadsheet's tags")
        parser.add_argument("--date-order", choices=["dmy", "mdy"], help="for dates such as 03/04/2024")
        parser.add_argument(
            "--column",
            action="append",
            default=[],
            metavar="FIELD=HEADER",
            help=f"where a spreadsheet has a field ({', '.join(HEADERS)}); FIELD= leaves it out",
        )

    def handle(self, *args: Any, file: Path, dry_run: bool, **given: Any) -> None:
        account = account_named(given["account"])
        columns = dict(map(_column, given["column"]))
        try:
            book_file = open_file(
                file, Options(given["encoding"], given["tag_separator"], given["date_order"], columns)
            )
        except NoTitleColumn as error:
            raise InvalidInput(f"{error} Name one with --column title=HEADER.") from None
        catch_up_visibly()
        report = Report()
        batches = (
            preview_batches(account, book_file, report)
            if dry_run
            else import_batches(account, book_file, file.name or file.resolve().name, report, {})
        )

        def steps() -> Iterator[Progress]:
            for batch in batches:
                for record, _ in batch.outcomes:
                    for problem in record.problems:
                        self.stderr.write(f"Row {record.row}: {problem}", style_func=str)
                yield Progress(report.rows, book_file.rows)

        run_visibly("Checking" if dry_run else "Importing", steps())
        if report.skipped == report.rows:
            raise InvalidInput("No row has a title, so nothing was imported.")
        self.stdout.write(f"{book_file.format}: {report}.{' Nothing was saved.' * dry_run}")
        if book_file.kept:
            self.stdout.write(f"Kept as other columns: {'; '.join(book_file.kept)}.")
        if report.private_notes:
            self.stdout.write(f"{text.counted(report.private_notes, 'private note')} stayed out.")
        if book_file.left_out:
            self.stdout.write(f"Left out: {'; '.join(book_file.left_out)}.")


def _column(argument: str) -> tuple[str, str]:
    field, equals, header = argument.partition("=")
    if not equals or field.lower() not in HEADERS:
        raise InvalidInput(f"Give --column as FIELD=HEADER, with one of these fields: {', '.join(HEADERS)}.")
    return field.lower(), header
