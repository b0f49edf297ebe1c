"""What people changed here by hand, read from the journal, so that an import does not change it back."""

from collections import defaultdict
from typing import Any

from library import sql, tags
from library.index.snapshot import Snapshot
from library.journal.undos import Undos
from library.journal.vocabulary import vocabulary_at
from library.models import Book, Change, Entry
from library.models.books import name_key
from library.models.readings import split_name


class OwnEdits:
    """Holds everyone's edits of what is shared, and of readings only those of the reader who is importing."""

    def __init__(self) -> None:
        self.untagged: dict[str, set[int]] = defaultdict(set)  # identity -> books that it was taken off
        self.fields: dict[int, set[str]] = defaultdict(set)
        self.dropped: dict[tuple[int, str], set[str]] = defaultdict(set)  # (book, field) -> items, or former statuses
        self.former_names: dict[int, int] = {}  # name key -> book
        self.former_isbns: dict[str, int] = {}
        self._revision = 0

    def catch_up(self, snapshot: Snapshot) -> None:
        entries = Entry.objects.filter(
            revision__gt=self._revision, revision__lte=snapshot.revision, change__kind=Change.Kind.EDIT
        ).exclude(change__in=sql.any_of(Undos().undone() or {0}))
        renames = []
        for tagging, edited in entries.order_by("revision").values_list("tagging", "records__edited").iterator(100):
            deleted = set(tagging.get("deleted", ()))
            for spelling, books in tagging.get("remove", ()):
                self.untagged[tags.identity(spelling)].update(set(books) - deleted)
            for book, changes in edited or ():
                self._note_fields(book, changes, snapshot.reader)
                if "isbn" in changes and changes["isbn"][0]:
                    self.former_isbns[changes["isbn"][0]] = book
                if changes.keys() & {"title", "authors"}:
                    renames.append((book, changes))
        self._note_former_names(renames)
        vocabulary = vocabulary_at(snapshot)
        for alias in self.untagged.keys() & vocabulary.aliases.keys():
            self.untagged[vocabulary.resolve(alias)] |= self.untagged.pop(alias)
        self._revision = snapshot.revision

    def _note_fields(self, book: int, changes: dict[str, list[Any]], importing: str) -> None:
        for given, (old, new) in changes.items():
            name, reader = split_name(given)
            if reader in ("", importing):
                self.fields[book].add(name)
                if name == "status":
                    self.dropped[book, name].add(old)
                elif old and isinstance(old, list | dict):
                    self.dropped[book, name].update(set(old) - set(new))

    def _note_former_names(self, renames: list[tuple[int, dict[str, list[Any]]]]) -> None:
        books = Book.objects.filter(id__in=sql.any_of(book for book, _ in renames))
        names = {values["id"]: dict(values) for values in books.values("id", "title", "authors")}
        for book, changes in reversed(renames):
            if name := names.get(book):
                name |= {field: old for field, (old, _) in changes.items()}
                self.former_names[name_key(name["title"], name["authors"])] = book  # type: ignore[arg-type]
