from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from library.importing.formats import open_file
from library.importing.importer import import_books
from library.importing.records import Record
from library.importing.report import Report
from library.management.progress import catch_up_visibly, progress_bar


class Command(BaseCommand):
    help = "Imports books from a file, recognising its format from its content."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        book_file = open_file(file)
        catch_up_visibly()
        with progress_bar("Importing") as show:

            def progress(report: Report, records: list[Record]) -> None:
                for record in records:
                    for problem in record.problems:
                        self.stderr.write(f"Row {record.row}: {problem}", style_func=str)
                show(report.rows, book_file.rows)

            report = import_books(None, book_file, file.name, progress)
        self.stdout.write(f"{book_file.format}: {report}.")
