"""Gives each account the ratings and statuses that it set, in the whole journal and as readings."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.apps.registry import Apps

from library import sql
from library.journal.vocabulary import Pair
from library.models import Role
from library.models.journal import new_token
from library.models.readings import split_name
from library.transfer.upgrading import links
from library.transfer.upgrading.claims import Claims
from library.transfer.upgrading.entries import Json, Origin, Rewriter, Shared, each_entry, values_at_creation
from library.transfer.upgrading.twins.upgrade import merge_twins

OWNER = "0" * 24


def upgrade(apps: Apps, shared: dict[int, Shared]) -> None:
    """Upgrades the tables inside the caller's transaction, given the books' old `rating` and `status` columns.

    Revisions and stamps stay, since backups and exports are known by them. The caller sees to Redis.
    """
    Account, Catalogue, Change, Entry, Link, Reading = (
        apps.get_model("library", name) for name in ("Account", "Catalogue", "Change", "Entry", "Link", "Reading")
    )
    merge_twins(apps, statuses_are_tags=True)  # First, as all below goes by today's identities.
    origins = _origins(Change, _name_readers(Account))
    at_creation = values_at_creation(
        ((e.revision, e.tagging, e.records) for e in each_entry(Entry, "-revision")), shared
    )
    pairs = {link.pk: Pair(link.kind, link.source, link.target) for link in Link.objects.all()}
    about_links = Entry.objects.filter(first_book=None).values_list("records", flat=True)
    rewriter = Rewriter(
        {tag for records in about_links for pair in links.renames_of_statuses(records) for tag in pair.key[1:]},
        links.remaining_heirs(list(pairs.values()), (entry.tagging for entry in each_entry(Entry, "revision"))),
        {origin.change for origin in origins.values() if origin.is_reversed},
    )
    for entry in each_entry(Entry, "revision"):
        if entry.books:
            rewriter.rewrite(entry.tagging, entry.records, origins[entry.change_id], at_creation.pop(entry.revision))
        else:
            links.rewrite_links(entry.tagging, entry.records)
        Entry.objects.filter(pk=entry.pk).update(tagging=_filled(entry.tagging), records=_filled(entry.records))
    for batch in sql.batches(_readings(rewriter.claims), sql.ROWS_PER_INSERT):
        sql.insert(Reading, [Reading(**values) for values in batch])
    Link.objects.filter(pk__in=sql.any_of(pk for pk, pair in pairs.items() if not links.can_stay(pair))).delete()
    Catalogue.objects.update(owner_reader=OWNER, links_stamp=new_token())


def _name_readers(Account: Any) -> dict[int, str]:
    """Gives each account its reader. They are not random, so that every copy of a history is upgraded alike."""
    owner = Account.objects.filter(role=Role.ADMINISTRATOR, is_active=True).order_by("id").first()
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


def _filled(column: Json) -> Json:
    return {key: value for key, value in column.items() if value}


def _readings(claims: dict[int, Claims]) -> Iterator[Json]:
    for book in sorted(claims):
        by_reader: dict[str, Json] = defaultdict(dict)
        for given, value in claims[book].journal_values().items():
            name, reader = split_name(given)
            by_reader[reader][name] = value
        yield from ({"book_id": book, "reader": reader, **values} for reader, values in by_reader.items())
