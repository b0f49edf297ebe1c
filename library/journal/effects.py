"""What some journal entries did, gathered by book."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from django.db.models import QuerySet

from library.journal.vocabulary import Kind, Pair
from library.models import Entry


@dataclass
class Effects:
    """The tags, fields and links that some entries changed, without inherited tags, which follow from the rest."""

    added: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))  # spellings
    removed: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    created: set[int] = field(default_factory=set)
    edited: dict[int, dict[str, list[Any]]] = field(default_factory=lambda: defaultdict(dict))  # [old, new]
    deleted: dict[int, dict[str, Any]] = field(default_factory=dict)
    by_rules: dict[int, list[Pair]] = field(default_factory=lambda: defaultdict(list))  # each rule that gave a tag
    linked: list[Pair] = field(default_factory=list)
    unlinked: list[Pair] = field(default_factory=list)
    respelled: list[list[str]] = field(default_factory=list)

    @classmethod
    def of(cls, entries: QuerySet[Entry], only: set[int] | None = None) -> "Effects":
        effects = cls()

        def wanted(book: int) -> bool:
            return only is None or book in only

        for tagging, records in entries.values_list("tagging", "records").iterator(chunk_size=50):
            for action, by_book in (("add", effects.added), ("remove", effects.removed)):
                for spelling, books in tagging.get(action, ()):
                    for book in filter(wanted, books):
                        by_book[book].append(spelling)
            for spelling, query, books in records.get("by_rules", ()):
                for book in filter(wanted, books):
                    effects.by_rules[book].append(Pair(Kind.RULE, spelling, query))
            effects.created.update(filter(wanted, tagging.get("created", ())))
            effects.deleted.update(pair for pair in records.get("deleted", ()) if wanted(pair[0]))
            for book, changes in records.get("edited", ()):
                if wanted(book):
                    effects.edited[book] |= changes
            effects.linked += map(Pair._make, records.get("linked", ()))
            effects.unlinked += map(Pair._make, records.get("unlinked", ()))
            effects.respelled += records.get("respelled", ())
        return effects
