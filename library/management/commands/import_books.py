"""`manage.py import_books`: imports a file or a folder."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandParser

from library import text
from library.errors import InvalidInput
from library.importing.files.delimited import encoding_label
from library.importing.files.headers import column_key
from library.importing.files.mapping import DESTINATIONS, SHELVES, without
from library.importing.files.records import GROUP, NO_HEADER, BookFile, Column, Options
from library.importing.files.tables import NoTitleColumn
from library.importing.files.values import SCALES
from library.importing.formats import isbn_list
from library.importing.formats.recognition import open_file
from library.importing.importer import import_batches
from library.importing.preview import preview_batches
from library.importing.report import Report, note_accents
from library.importing.sources import open_as_before
from library.jobs.runs import Progress
from library.journal.readers import reader_in_force
from library.lookup.adding.books import untitled_in
from library.management.accounts import account_named, add_account_option
from library.management.progress import catch_up_visibly, run_visibly
from library.text.tags import clean_group

FIELDS = {destination or "nowhere": destination for destination in DESTINATIONS if "_and_" not in destination}
PLACES = ", ".join([*FIELDS, f"{GROUP}NAME"])


class Command(BaseCommand):
    help = "Imports books from a file, recognising its format from its content, or from a folder of books."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="a file, a Calibre library, or a folder of EPUB or OPF files")
        add_account_option(parser)
        parser.add_argument("--dry-run", action="store_true", help="show the columns and the outcome; save nothing")
        parser.add_argument("--encoding", default="", help="such as utf-8 or cp1250")
        parser.add_argument("--delimiter", default="", help="what stands between cells: one character, or tab")
        parser.add_argument("--header-row", type=row_number, default=0, metavar="N", help="counted from 1, or none")
        parser.add_argument("--sheet", action="append", default=[], help="a sheet to read; by default all visible ones")
        parser.add_argument("--tag-separator", default="", help="what stands between a spreadsheet's tags")
        parser.add_argument("--rating-scale", type=int, default=0, choices=SCALES, help="the best rating")
        parser.add_argument("--date-order", choices=["dmy", "mdy"], help="for dates such as 03/04/2024")
        parser.add_argument(
            "--shelves", default="", choices=SHELVES, help="whether the file's tags are the account's own"
        )
        parser.add_argument(
            "--column",
            action="append",
            default=[],
            metavar="FIELD=HEADER",
            help=f"sends a column to one of: {PLACES}; FIELD= leaves out the columns that would go there",
        )

    def handle(self, *args: Any, file: Path, dry_run: bool, **given: Any) -> None:
        account = account_named(given["account"])
        book_file = _open(file, reader_in_force(account), given)
        for warning in book_file.warnings:
            self.stderr.write(warning, style_func=str)
        catch_up_visibly()
        report, accents = Report(), list[tuple[int, str]]()
        encoding = book_file.options.encoding
        shows_accents = encoding and (dry_run or not encoding.startswith("utf"))
        batches = (
            preview_batches(account, book_file, report)
            if dry_run
            else import_batches(account, book_file, file.name or file.resolve().name, report)
        )

        def steps() -> Iterator[Progress]:
            for batch in batches:
                for record, *_ in batch.outcomes:
                    if shows_accents:
                        note_accents(accents, record)
                    for problem in record.problems:
                        self.stderr.write(f"Row {record.row}: {problem}", style_func=str)
                yield Progress(report.rows, book_file.rows)

        run_visibly("Checking" if dry_run else "Importing", steps())
        if report.skipped == report.rows:
            raise InvalidInput("No row has a title, so nothing was imported.")
        self.stdout.write(f"{book_file.format}: {report}.{' Nothing was saved.' * dry_run}")
        for line in _summary(book_file, report, accents, dry_run):
            self.stdout.write(line)
        if book_file.format == isbn_list.NAME and settings.OPENLIBRARY_URL and untitled_in(report.change):
            call_command("look_up", query=f"change:{report.change}", stdout=self.stdout, stderr=self.stderr)


def row_number(typed: str) -> int:
    return NO_HEADER if typed.lower() == "none" else int(typed)


def _open(path: Path, reader: str, given: dict[str, Any]) -> BookFile:
    pairs = [_column(argument) for argument in given["column"]]
    delimiter = "\t" if given["delimiter"].lower() in ("tab", r"\t") else given["delimiter"]
    options = Options(
        **{name: given[name] for name in ("encoding", "tag_separator", "date_order", "header_row", "rating_scale")},
        delimiter=delimiter,
        shelves=given["shelves"],
        sheets=tuple(given["sheet"]),
        columns=_by_header(pairs),
    )
    try:
        book_file = open_as_before(path, reader, options)
        emptied = {field for field, header in pairs if not header}
        named = set(map(column_key, options.columns))
        if unwanted := without((each for each in book_file.columns if column_key(each.header) not in named), emptied):
            return open_file(path, replace(book_file.chosen, columns=book_file.chosen.columns | unwanted))
    except NoTitleColumn as error:
        raise InvalidInput(f"{error} Name one with --column title=HEADER, or try --header-row N or none.") from None
    return book_file


def _column(argument: str) -> tuple[str, str]:
    field, equals, header = argument.partition("=")
    if equals and field.lower().startswith(GROUP):
        return GROUP + clean_group(field[len(GROUP) :]), header
    if not equals or field.lower() not in FIELDS:
        raise InvalidInput(f"Give --column as FIELD=HEADER, with one of these fields: {PLACES}.")
    return FIELDS[field.lower()], header


def _by_header(pairs: list[tuple[str, str]]) -> dict[str, str]:
    columns = {}
    for header in dict.fromkeys(header for _, header in pairs if header):
        fields = {field for field, other in pairs if column_key(other) == column_key(header)}
        if len(fields) > 1 and fields != {"subjects", "tags"}:
            raise InvalidInput(f"Send the column {text.quoted(header)} to one place, or to both subjects and tags.")
        columns[header] = "_and_".join(sorted(fields))
    return columns


def _summary(book_file: BookFile, report: Report, accents: list[tuple[int, str]], dry_run: bool) -> Iterator[str]:
    if report.about_source:
        yield report.about_source
    if book_file.settings_from:
        yield f"Read with the settings that were chosen for {text.quoted(book_file.settings_from)}."
    for detail in report.details():
        yield f"{detail.text}: {'; '.join(detail.examples)}{'; …' * (detail.count > len(detail.examples))}"
        if detail.is_about_duplicates:
            yield "  To merge any that are the same, see Duplicate books."
    if encoding := book_file.options.encoding:
        yield f"Read as {encoding_label(encoding)}."
        yield from (f"  Row {row}: {words}" for row, words in accents)
    if dry_run:
        yield from _choices_in_force(book_file)
        yield "Columns:"
        yield from map(_column_line, book_file.columns)
    elif book_file.kept:
        yield f"Kept as other columns: {'; '.join(book_file.kept)}."
    if report.groups:
        yield f"Tags sorted into: {'; '.join(report.groups)}."
    if report.shelves == "private":
        yield "The shelves are private tags. To share them, import the file with --shelves shared."
    if book_file.left_out:
        yield f"Left out: {'; '.join(book_file.left_out)}."


def _choices_in_force(book_file: BookFile) -> Iterator[str]:
    options = book_file.options
    if options.sheets:
        yield f"Sheets: {'; '.join(options.sheets)}."
    if options.header_row > 0:
        yield f"The header is row {options.header_row}."
    if options.rating_scale and any(column.destination == "rating" for column in book_file.columns):
        yield f"Ratings are out of {options.rating_scale}."


def _column_line(column: Column) -> str:
    destination = column.destination or "nowhere"
    example = f", such as {text.quoted(column.examples[0])}" if column.examples else ""
    return f"  {column.header} -> {destination} ({text.counted(column.filled, 'row')}{example})"
