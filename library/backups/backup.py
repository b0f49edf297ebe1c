"""Everything that Booktags stores, in one file that either database can read. docs/moving.md gives the format."""

import gzip
import json
import shutil
import zlib
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from django.apps import apps
from django.contrib.admin.models import LogEntry
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, ProgrammingError, connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from library import fields, sql, text
from library.accounts.operations import clean_name
from library.backups.files import reporting_failure, written_whole
from library.errors import InvalidInput
from library.importing.files.opening import open_bytes
from library.journal.catch_up import start_again
from library.journal.head import is_on_this_history, latest, write_lock
from library.journal.reads import frozen_database
from library.migrations._version_1.convert import READING_COLUMNS, convert, without_readings
from library.migrations._version_1.entries import Shared
from library.migrations._version_11.my_tags import rename_my_tags
from library.migrations._version_11.sources import infer_sources, without_last_imported
from library.models import (
    Account,
    ApiToken,
    Book,
    CalibreBook,
    CalibreLibrary,
    Catalogue,
    Change,
    Cover,
    Embedding,
    Entry,
    Identity,
    Import,
    Invitation,
    Job,
    Link,
    LlmAnswer,
    LookUp,
    Reading,
    ScoredTag,
    Source,
    SourceId,
    SourceRow,
    Upload,
    UploadPiece,
)
from library.models.journal import new_token
from library.models.readings import VALUES
from library.search import word_index

Rows = list[list[Any]]
FORMAT = "booktags-backup"
SECOND_RELEASE = 11  # the version that it wrote; the first wrote 1
FIRST_WITH_SOURCES = 13
FIRST_WITH_PRIVATE_TAGS = 14
ROWS_PER_LINE = 200
LONGEST_FIRST_LINE = 2000
# What reading a damaged or foreign file raises.
DAMAGE = (EOFError, zlib.error, StopIteration, ValueError, LookupError, TypeError, AttributeError)
TABLES: dict[str, tuple[type[Model], tuple[str, ...]]] = {
    "accounts": (
        Account,
        ("id", "username", "password", "email", "role", "is_active", "last_login", "reader", "layout"),
    ),
    "tokens": (ApiToken, ("id", "account_id", "name", "digest", "created")),
    "identities": (Identity, ("id", "account_id", "issuer", "subject", "name")),
    "books": (Book, ("id", *fields.SHARED, "cover")),
    "covers": (Cover, ("digest", "content")),
    "readings": (Reading, ("id", "book_id", "reader", *VALUES, "tags")),
    "source_ids": (SourceId, ("id", "name", "book_id")),
    "changes": (Change, ("id", "at", "account_id", "username", "kind", "summary", "books", "undoes_id", "private_to")),
    "entries": (Entry, ("revision", "stamp", "change_id", "first_book", "last_book", "books", "tagging", "records")),
    "links": (Link, ("id", "kind", "source", "target")),
    "llm_answers": (LlmAnswer, ("id", "at", "stamp", "model", "revision", "asked", "is_for_one_tag", "books")),
    **{
        table: (model, tuple(column.attname for column in model._meta.fields))
        for table, model in (("sources", Source), ("imports", Import), ("source_rows", SourceRow))
    },
    "calibre_libraries": (
        CalibreLibrary,
        ("id", "address", "name", "source_id", "is_sending", "columns", "chosen_columns", "reached", "conflicts"),
    ),
    "calibre_books": (CalibreBook, ("id", "name", "number", "sent")),
}
HEAD = ("revision", "stamp", "highest_book", "owner_reader")
# These refer to accounts or books, and mean nothing after a restore.
DROPPED: tuple[type[Model], ...] = (
    Session,
    LogEntry,
    Invitation,
    UploadPiece,
    Upload,
    Job,
    Embedding,
    ScoredTag,
    LookUp,
)


def version() -> int:
    """Gives the version of the backups that this code writes, which is also the newest that it reads.

    It is the number of the last migration. No column comes or goes without one, so an older release always refuses
    a backup that it could not hold whole.
    """
    return max(int(name[:4]) for _, name in MigrationLoader(None).graph.leaf_nodes("library"))


class Saved(NamedTuple):
    counts: Counter[str]  # of rows, by table
    older_format: Path | None  # where the file that it replaced was kept


def back_up(path: Path, **more_in_first_line: object) -> Saved:
    """Writes a backup. It replaces only an earlier backup of this catalogue."""
    counts = Counter[str]()
    with reporting_failure(path), written_whole(path) as unfinished, frozen_database():
        kept = _keep_if_older(path)
        with gzip.open(unfinished, "wt", compresslevel=3, encoding="utf-8") as file:
            head = Catalogue.objects.values("token", "name", *HEAD).get()
            print(json.dumps({"format": FORMAT, "version": version(), **head, **more_in_first_line}), file=file)
            for table, (model, columns) in TABLES.items():
                for rows in _pages(model, columns):
                    line = {"table": table, "columns": columns, "rows": rows}
                    print(json.dumps(line, default=_as_text), file=file)
                    counts[table] += len(rows)
            print(json.dumps({"end": counts}), file=file)
    return Saved(counts, kept)


def _keep_if_older(path: Path) -> Path | None:
    """Copies a backup of an older format aside before it is replaced, since the older release can read no other."""
    if (written_as := _replaceable_version(path)) is None or written_as == version():
        return None
    kept = path.with_stem(f"{path.stem}.v{written_as}")
    _replaceable_version(kept)
    with written_whole(kept) as unfinished:
        shutil.copyfile(path, unfinished)
    return kept


def is_in_use() -> bool:
    return Account.objects.exists() or Change.objects.exists()


def restore(path: Path, *, overwrite: bool) -> Counter[str]:
    """Replaces all that SQL holds with a backup, or changes nothing. The next read rebuilds Redis."""
    try:
        with gzip.open(path, "rt", encoding="utf-8") as file, write_lock():
            lines = map(json.loads, file)
            head = _checked_head(first_line := next(lines))
            if not overwrite and is_in_use():
                raise InvalidInput("This installation is in use: add --overwrite to replace all that it holds.")
            counts = _replace_all(head, lines, first_line["version"])
            connection.check_constraints()
            # An upgrade keeps the stamps, so Redis may stand at this one and yet give statuses to other readers.
            start_again()
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InvalidInput(f"The backup cannot be read: {error.strerror}.") from error
    except (OSError, *DAMAGE, ValidationError, IntegrityError, DataError, ProgrammingError) as error:
        raise InvalidInput("The file is not a Booktags backup, or is damaged. Nothing was changed.") from error
    start_again()  # A page may have begun to rebuild it from the journal that has just been replaced.
    return counts


def described(counts: Counter[str]) -> str:
    return ", ".join(text.counted(counts[f"{noun}s"], noun) for noun in ("book", "change", "account"))


def _replaceable_version(path: Path) -> int | None:
    """Gives the version of the backup at `path`, if any. Refuses anything but an earlier backup of this catalogue."""
    if not path.exists() or (path.is_file() and path.stat().st_size == 0):
        return None
    try:
        if not path.is_file():
            raise ValueError
        with open_bytes(path) as file:
            first_line = json.loads(file.readline(LONGEST_FIRST_LINE))
            head = _checked_head(first_line)
            if head["revision"]:
                # A restore keeps the stamps, and neither another catalogue nor an older copy of this one has the last.
                is_ours = is_on_this_history(head["revision"], head["stamp"], latest())
            else:
                is_ours = first_line.get("token") == latest().catalogue or _has_our_accounts(json.loads(next(file)))
    except (gzip.BadGzipFile, *DAMAGE) as error:
        raise InvalidInput(f"{path} exists and is not a backup, so it was left alone: choose another name.") from error
    if not is_ours:
        raise InvalidInput(
            f"{path} is a backup of another catalogue, or has changes that this one lacks, so it was left alone: "
            "check BOOKTAGS_DATA_DIR and DATABASE_URL, or choose another name."
        )
    return int(first_line["version"])


def _has_our_accounts(second_line: dict[str, Any]) -> bool:
    """Whether a backup with no history is empty or shares an account with us, known by its password's salted hash."""
    hashes = [row[second_line["columns"].index("password")] for row in second_line.get("rows", ())]
    return not hashes or Account.objects.filter(password__in=hashes).exists()


def _checked_head(first_line: dict[str, Any]) -> dict[str, Any]:
    if first_line["format"] != FORMAT:
        raise ValueError
    if first_line["version"] > version():
        raise InvalidInput("The backup is from a newer Booktags: upgrade this one first.")
    head = {name: first_line[name] for name in HEAD if name != "owner_reader" or first_line["version"] > 1}
    return head | {"name": clean_name(first_line.get("name", ""))}


def _replace_all(head: dict[str, Any], lines: Iterator[dict[str, Any]], written_as: int) -> Counter[str]:
    if 1 < written_as < SECOND_RELEASE:
        raise InvalidInput(f"The backup is of version {written_as}, which no release wrote, so it cannot be restored.")
    shared: dict[int, Shared] = {}
    models = [model for model, _ in TABLES.values()]
    with word_index.built_afterwards(), connection.cursor() as cursor:
        for model in [*DROPPED, *reversed(models)]:
            cursor.execute(f"DELETE FROM {model._meta.db_table}")
        counts = Counter[str]()
        while "end" not in (line := next(lines)):
            table, names, rows = line["table"], line["columns"], line["rows"]
            if written_as == 1 and table == "books":
                names, rows = without_readings(names, rows, shared)
            if written_as < FIRST_WITH_SOURCES and table == "readings":
                names, rows = without_last_imported(names, rows)
            _insert(table, names, rows, head["revision"])
            counts[table] += len(rows)
        # Reading to the end is what makes gzip check its sum.
        if counts != line["end"] or list(lines):
            raise ValueError
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
    Catalogue.objects.update(**head, links_stamp=new_token())
    if written_as == 1:
        for rows in convert(apps, shared):
            _insert("readings", *without_last_imported(READING_COLUMNS, rows), head["revision"])
    if written_as < FIRST_WITH_SOURCES:
        infer_sources(apps)
    if written_as < FIRST_WITH_PRIVATE_TAGS:
        rename_my_tags(apps)
    return counts


def _insert(table: str, names: list[str], rows: Rows, revision: int) -> None:
    """Stores rows of a backup. A column that they lack takes its default, but one that we lack would be lost."""
    model, columns = TABLES[table]
    if unknown := [name for name in names if name not in columns]:
        raise InvalidInput(
            f"The backup's {table} have a column that this Booktags lacks, {text.quoted(unknown[0])}: "
            "upgrade this one first."
        )
    named = (dict(zip(names, row, strict=True)) for row in rows)
    if model is Book:
        books = list(map(Book.of, named))
        for book in books:
            book.revision = revision
            book.derive_keys()
        sql.insert(Book, books)
    elif model in (Reading, SourceId, Entry, SourceRow):  # They are large, and their values need no converting.
        defaults = {field.attname: field.get_default() for field in model._meta.fields if field.attname not in names}
        sql.insert_rows(model, [*names, *defaults], ([*row, *defaults.values()] for row in rows) if defaults else rows)
    elif model is Cover:
        Cover.objects.bulk_create(Cover(row["digest"], b64decode(row["content"], validate=True)) for row in named)
    else:
        model._default_manager.bulk_create(model(**row) for row in named)


def _as_text(value: object) -> str:
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _pages(model: type[Model], columns: tuple[str, ...]) -> Iterator[list[tuple[Any, ...]]]:
    rows = model._default_manager.order_by("pk").values_list(*columns)
    rest = rows
    while page := list(rest[:ROWS_PER_LINE]):
        yield page
        rest = rows.filter(pk__gt=page[-1][0])
