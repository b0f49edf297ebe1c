"""Merges tags that look the same, then gives each account the ratings and statuses that it set."""

import secrets
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.apps.registry import Apps

from library.migrations._version_1 import status_links
from library.migrations._version_1.entries import NOTHING, Origin, Rewriter, Shared, values_at_creation
from library.migrations._version_1.links import Pair
from library.migrations._version_1.ownership import Ownership
from library.migrations._version_1.tables import Json, batches, each_entry
from library.migrations._version_1.twins import merge_twins

Rows = list[list[Any]]
READING_COLUMNS = ("book_id", "reader", "status", "rating", "last_imported")
ROWS_PER_BATCH = 500
ADMINISTRATOR = 3  # a role
OWNER = "0" * 24  # the reader of the first administrator, and of the command line


def convert(apps: Apps, shared: dict[int, Shared]) -> Iterator[Rows]:
    """Converts the tables inside the caller's transaction, given the books' old `rating` and `status` columns.

    It returns the readings for the caller to store, as batches of rows of READING_COLUMNS. Revisions and stamps stay,
    since backups and exports are known by them. The caller sees to Redis.
    """
    Account, Catalogue, Change, Entry, Link = (
        apps.get_model("library", name) for name in ("Account", "Catalogue", "Change", "Entry", "Link")
    )
    merge_twins(apps)  # First, as all below goes by the new identities.
    origins = _origins(Change, _name_readers(Account))
    at_creation = values_at_creation(
        ((e.revision, e.tagging, e.records) for e in each_entry(Entry, "-revision")), shared
    )
    pairs = {link.pk: Pair(link.kind, link.source, link.target) for link in Link.objects.all()}
    about_links = Entry.objects.filter(first_book=None).values_list("records", flat=True)
    rewriter = Rewriter(
        {tag for records in about_links for pair in status_links.renames_of_statuses(records) for tag in pair.key[1:]},
        status_links.still_inheriting(list(pairs.values()), (entry.tagging for entry in each_entry(Entry, "revision"))),
        {origin.change for origin in origins.values() if origin.is_reversed},
    )
    for entry in each_entry(Entry, "revision"):
        if entry.books:
            rewriter.rewrite(entry.tagging, entry.records, origins[entry.change_id], at_creation.pop(entry.revision))
        else:
            status_links.rewrite_links(entry.tagging, entry.records)
        Entry.objects.filter(pk=entry.pk).update(
            tagging=_without_empty(entry.tagging), records=_without_empty(entry.records)
        )
    for going in batches((pk for pk, pair in pairs.items() if not status_links.can_stay(pair)), ROWS_PER_BATCH):
        Link.objects.filter(pk__in=going).delete()
    Catalogue.objects.update(owner_reader=OWNER, links_stamp=secrets.token_hex(12))
    return batches(_readings(rewriter.ownership), ROWS_PER_BATCH)


def without_readings(names: list[str], rows: Rows, shared: dict[int, Shared]) -> tuple[list[str], Rows]:
    """Moves the ratings and statuses from a backup's rows of books to `shared`, and gives the columns and rows left."""
    books = [dict(zip(names, row, strict=True)) for row in rows]
    for book in books:
        if (values := (book.pop("rating"), book.pop("status"))) != NOTHING:
            shared[book["id"]] = values
    return list(books[0]), [list(book.values()) for book in books]


def _name_readers(Account: Any) -> dict[int, str]:
    """Gives each account its reader. They are not random, so that every copy of a history is upgraded alike."""
    owner = Account.objects.filter(role=ADMINISTRATOR, is_active=True).order_by("id").first()
    readers = {account.pk: OWNER if account == owner else f"{account.pk:024x}" for account in Account.objects.all()}
    for account, reader in readers.items():
        Account.objects.filter(pk=account).update(reader=reader)
    return readers


def _origins(Change: Any, readers: dict[int, str]) -> dict[int, Origin]:
    origins: dict[int, Origin] = {}
    for change, account, kind, undoes in Change.objects.order_by("id").values_list("id", "account", "kind", "undoes"):
        if undoes:
            origins[change] = origins[undoes]._replace(is_reversed=not origins[undoes].is_reversed)
        else:
            origins[change] = Origin(change, readers.get(account, OWNER), kind, is_reversed=False)
    return origins


def _without_empty(column: Json) -> Json:
    return {key: value for key, value in column.items() if value}


def _readings(ownership: dict[int, Ownership]) -> Iterator[list[Any]]:
    for book in sorted(ownership):
        by_reader: dict[str, Json] = defaultdict(dict)
        for given, value in ownership[book].journal_values().items():
            name, reader = given.split("@")
            by_reader[reader][name] = value
        for reader, values in by_reader.items():
            yield [book, reader, values.get("status", ""), values.get("rating"), values.get("last_imported", "")]
