"""Works out what a batch of rows does to the catalogue. The import and its preview both use `Planner.plan`."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from library import fields, sql, text
from library.importing import merging
from library.importing.files.headers import column_key
from library.importing.files.records import BookFile, Record
from library.importing.grouping import Sorting, sort_columns_tags
from library.importing.merging import Merge, Values
from library.importing.nesting import nest_new_tags
from library.importing.pairing import Pairing, row_said
from library.importing.report import KEPT_APART
from library.importing.same_book import BookFinder, Taken, candidates
from library.importing.signatures import Signature
from library.importing.two_way import ONE_WAY, TwoWay, sent_identity
from library.journal.draft import Draft
from library.journal.draft_readings import private_tags
from library.journal.origins import removed_by_hand
from library.models import Account, Book, Catalogue, SourceId
from library.operations.sources import Memory, Said, Version, field_of, recall, said_of
from library.text import tags
from library.text.untitled import is_untitled

Rows = list[tuple[int, Record]]  # each with its place in the file
Events = dict[str, str]  # for the report, each with an example
_POSITIONS = column_key("Bookshelves with positions")


@dataclass
class Batch:
    """What saving a batch of rows will do, and the outcome of each. Tags and readings are in the draft."""

    outcomes: list[tuple[Record, str, Events]] = field(default_factory=list)
    new_books: dict[int, Book] = field(default_factory=dict)
    edits: dict[Book, Values] = field(default_factory=dict)
    covers: dict[Book, bytes] = field(default_factory=dict)  # with no bytes in a preview, which opens no picture
    gained_ids: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    lost_ids: dict[int, list[str]] = field(default_factory=lambda: defaultdict(list))
    versions: list[Version] = field(default_factory=list)
    taken: Taken = field(default_factory=dict)
    shared: set[int] = field(default_factory=set)  # the books that a new row shares with another
    signatures: dict[int, Signature] = field(default_factory=dict)
    sorting: Sorting = field(default_factory=Sorting)

    def assign(self, book: Book, values: Values) -> None:
        if book.id in self.new_books:
            book.assign(values)
        elif values:
            self.edits.setdefault(book, {}).update(values)


class Planner:
    """Plans the batches of one file."""

    def __init__(
        self,
        book_file: BookFile,
        pairing: Pairing,
        find: Callable[[list[Signature]], list[Signature]] = candidates,
        two_way: TwoWay = ONE_WAY,
    ) -> None:
        self.book_file, self.pairing, self.find, self.two_way = book_file, pairing, find, two_way
        self.taken: Taken = dict.fromkeys(pairing.book[pairing.book > 0].tolist())
        self.shared: set[int] = set()
        self._headers = set(book_file.headers)

    @cached_property
    def owners_name(self) -> str:
        """The name that tells this reader's own columns from others'. The owner, who may have none yet, needs none."""
        others = Account.objects.exclude(reader__in=Catalogue.objects.values("owner_reader"))
        return others.filter(reader=self.pairing.source.reader).values_list("username", flat=True).first() or ""

    def plan(self, draft: Draft, rows: Rows) -> Batch:
        """Retags the draft and works out the rest, saving nothing."""
        return _BatchPlanner(self, draft, rows).batch

    def note(self, batch: Batch) -> None:
        """Records which books a finished batch's rows have, for the later batches."""
        self.taken.update(batch.taken)
        self.shared.update(batch.shared)

    def missing(self) -> list[int]:
        """The source's books that no row has, once all are planned."""
        return sorted(self.pairing.own_books - self.taken.keys())

    def has_columns_for(self, key: str, last: Memory) -> bool:
        """Whether the file has every column that a remembered value may have come from."""
        if not (origin := last.origins.get(key)):
            return False
        then = origin.columns.get(name := field_of(key), ())
        return self._headers.issuperset(then) and bool(then or name in self.book_file.headers_by_field)


class _BatchPlanner:
    """Plans one batch as it is made, and leaves the result in `batch`."""

    def __init__(self, planner: Planner, draft: Draft, rows: Rows) -> None:
        self._planner, self._draft, self._pairing = planner, draft, planner.pairing
        self._reader = draft.snapshot.reader
        paired = {place: int(self._pairing.book[place]) for place, _ in rows}
        wanted = {p: Signature(each.values, each.source_ids) for p, each in rows if each.values and not paired[p]}
        known = planner.find(list(wanted.values()))
        # A new row is compared with the row that has a book already, as well as with the book.
        of_books = {paired[place]: record for place, record in rows if record.values}
        for each in known:
            if each.book in of_books:
                each.details |= Signature(of_books[each.book].values).details
        is_export = planner.book_file.kind == SourceId.OWN_EXPORT
        self._finder = BookFinder(known, list(wanted.values()), planner.taken, self._pairing.own_books, is_export)
        not_deleted = [record for place, record in rows if paired[place] >= 0]
        sorting = sort_columns_tags(draft, self._pairing.source, not_deleted)
        self.batch = Batch(taken=self._finder.taken, sorting=sorting)
        self._load({*paired.values(), *(each.book for each in known)}, rows)
        for place, original in rows:
            # A batch may be planned twice.
            record, self._events = replace(original, problems=list(original.problems)), Events()
            if not record.values:
                outcome = "skipped"
            elif not paired[place]:
                outcome = self._plan_new_row(place, record, wanted[place])
            elif book := self._books.get(paired[place]):
                outcome = self._plan_known_row(place, record, book)
            else:
                outcome, self._events["book deleted"] = "deleted", ""
            self.batch.outcomes.append((record, outcome, self._events))

    def _load(self, books: Iterable[int], rows: Rows) -> None:
        draft, vocabulary = self._draft, self._draft.vocabulary
        self._books = {book.id: book for book in Book.objects.filter(id__in=sql.any_of(books))}
        draft.load_tags(self._books)
        draft.readings.load(self._books)
        merged = (book for book in vocabulary.merged_books if vocabulary.book_now(book) in self._books)
        self._memories: dict[int, list[Memory]] = defaultdict(list)
        for book, memories in recall([*self._books, *merged]).items():
            self._memories[vocabulary.book_now(book)] += memories
        self._removed = removed_by_hand(draft.snapshot, counting_deleted_tags=True) if self._books else {}
        names = (name for place, record in rows if self._pairing.book[place] for name in record.source_ids)
        self._used_ids = set(SourceId.objects.filter(name__in=sql.any_of(names)).values_list("name", flat=True))

    def _plan_new_row(self, place: int, record: Record, row: Signature) -> str:
        """Plans a row that the source has not had before."""
        finder, batch = self._finder, self.batch
        if not (signature := finder.find(row)):
            if finder.has_lookalike(row):
                self._events[KEPT_APART] = ""
            row.book = self._create(place, record)
            finder.add(row)
            batch.gained_ids[row.book] += row.source_ids
            batch.signatures[row.book] = row
            return "new"
        is_repeated = finder.is_taken(signature.book)
        batch.gained_ids[signature.book] += finder.take(signature, row)
        batch.signatures[signature.book] = signature
        # A preview has not the books that its earlier batches planned.
        book = self._books.get(signature.book) or batch.new_books.get(signature.book)
        is_changed = bool(book and self._merge(place, record, book, Memory(book=book.id)))
        if not is_repeated:
            return "updated" if is_changed else "unchanged"
        batch.shared.add(signature.book)
        if book:
            self._add_second_texts(book, record)
        record.problems.append("This is the same book as an earlier row. The two were merged.")
        self._events = {"merged": ""}
        return "repeated"

    def _plan_known_row(self, place: int, record: Record, book: Book) -> str:
        """Plans a row that the source has had before. With a new id, it is that book in another edition."""
        memories, row = self._memories[book.id], self._pairing.row[place]
        last = next((each for each in memories if each.row == row), Memory(book=book.id))
        if gained := [name for name in record.source_ids if name not in self._used_ids]:
            self._used_ids.update(gained)
            self.batch.gained_ids[book.id] += gained
            if (old := last.said.get("source_id")) and old not in record.source_ids:
                self._events["edition"] = ""
                if sum(each.said.get("source_id") == old for each in memories) == 1:
                    self.batch.lost_ids[book.id].append(old)
        is_changed = self._merge(place, record, book, last) or bool(gained)
        is_repeated = (
            self._pairing.is_repeated[place] or book.id in self._planner.shared or book.id in self.batch.shared
        )
        return "repeated" if is_repeated else "updated" if is_changed else "unchanged"

    def _prepare(self, record: Record) -> Said:
        """Applies private shelves, aliases of statuses and blocked tags to the record, and gives what it then says."""
        vocabulary = self._draft.vocabulary
        made_private = self._made_private(record)
        if self._pairing.shelves == "private" or made_private:
            # Goodreads names every shelf again in this column, and all editors see the other columns.
            record.own_columns = {h: cell for h, cell in record.own_columns.items() if column_key(h) != _POSITIONS}
        if record.own_columns:
            name = self._planner.owners_name
            own = {f"{header} ({name})" if name else header: cell for header, cell in record.own_columns.items()}
            record.values = record.values | merging.checked(record, "extra", record.values.get("extra", {}) | own)
        if vocabulary.aliases and (
            statuses := [tag for tag in record.tags if vocabulary.resolve(tag) in tags.STATUSES]
        ):
            record.tags = [tag for tag in record.tags if tag not in statuses]
            record.status = record.status or vocabulary.resolve(statuses[0])
        if self._pairing.shelves == "private":
            record.tags = [tag if tag in record.groups else _as_private(tag) for tag in record.tags]
        elif made_private:
            record.tags = [_as_private(tag) if tag in made_private else tag for tag in record.tags]
        if vocabulary.blocked and any(map(vocabulary.is_blocked, record.tags)):
            record.tags = [tag for tag in record.tags if not vocabulary.is_blocked(tag)]
            self._events["tags blocked"] = ""
        if refusals := self.batch.sorting.refusals:
            record.problems += [why for group, why in refusals.items() if group in record.groups.values()]
        return row_said(record) | ({"cover": True} if record.picture else {})

    def _made_private(self, record: Record) -> list[str]:
        """The shelves that this source shared and that are now only private tags. A newer file keeps them so."""
        draft, previous = self._draft, self._pairing.previous
        if self._pairing.shelves != "shared" or not previous or previous.has_private_shelves:
            return []
        own = draft.snapshot.own_tags()
        private = (tag for tag in record.tags if tags.PRIVATE + tags.identity(tag) in own and tag not in record.groups)
        return [tag for tag in private if not draft.is_a_tag(draft.vocabulary.resolve(tag))]

    def _create(self, place: int, record: Record) -> int:
        draft, said = self._draft, self._prepare(record)
        shared = {name: value for name, value in record.values.items() if name not in fields.PERSONAL}
        book = Book.of(shared | {"id": draft.next_book_id()})
        self.batch.new_books[book.id] = book
        if record.status or len(shared) < len(record.values):
            own = {name: record.values[name] for name in fields.PERSONAL if record.values.get(name)}
            draft.edit_reading(book.id, own | {"status": record.status or ""})
        self._retag(book, record, record.tags, [])
        if record.picture:
            self.batch.covers[book] = record.cover
        self.batch.versions.append(self._version(place, record, Memory(book=book.id), said))
        return book.id

    def _merge(self, place: int, record: Record, book: Book, last: Memory) -> bool:
        """Merges the row into the book, and says whether that changed it."""
        draft, planner, row = self._draft, self._planner, self._prepare(record)
        reading = draft.readings.of(book.id, self._reader)
        held = book.as_json() | self.batch.edits.get(book, {}) | reading
        two_way, resolve = planner.two_way, partial(self._identity_on, book.id)
        # A book that was deleted there and added again has another id, and its tags were not taken off by anyone.
        is_mirrored = two_way.is_sending and last.said.get("source_id") == record.source_id
        # A source that gives a guessed tag confirms it, and one that got the guess from us can take it away.
        had = {resolve(key[5:]) for key in last.said if field_of(key) == "tags"} if is_mirrored else ()
        shared = (tag for tag in draft.tags_of(book.id) if tag in had or not draft.is_a_guess(book.id, tag))
        here = said_of(held | {"tags": [*shared, *private_tags(reading)]})
        if is_untitled(row["title"]):
            here["title"] = row["title"]  # A stand-in replaces nothing, and is replaced by any title.
        elif is_untitled(here["title"]) and here["title"] != last.said.get("title"):
            del here["title"]
        # The very same row, read with other settings, corrects all that was made of it.
        is_reread = last.fingerprint == planner.book_file.fingerprints[place]

        def may_take_away(key: str) -> bool:
            if field_of(key) in record.refused:
                return False
            if (group := self._exclusive_group(key)) and group in map(self._exclusive_group, row.keys() - last.said):
                return True
            if is_reread:
                return key not in last.unsaid
            return bool(record.source_id) and planner.has_columns_for(key, last)

        merge = Merge(
            last,
            here,
            [each for each in self._memories[book.id] if each.row != last.row],
            self._reader,
            planner.book_file.kind,
            resolve,
            lambda tag: book.id in self._removed.get(tag, ()),
            two_way.sent.get(record.source_id, ()),
            is_mirrored,
        ).run(row, may_take_away)
        values = merging.merged_values(held, record, merge)
        draft.edit_reading(book.id, {name: value for name, value in values.items() if name in reading})
        self.batch.assign(book, {name: value for name, value in values.items() if name not in reading})
        add, remove = ([key[5:] for key in keys if field_of(key) == "tags"] for keys in (merge.taken, merge.dropped))
        self._retag(book, record, add, remove)
        if has_cover := "cover" in merge.taken:
            self.batch.covers.setdefault(book, record.cover)
        self._events |= merge.events
        # What these columns give from now on, they can also take back.
        renewed = {
            key: last.said[key]
            for key in row.keys() & last.said.keys()
            if not last.origins[key]
            or (field_of(key) in planner.book_file.headers_by_field and not planner.has_columns_for(key, last))
        }
        version = self._version(place, record, last, renewed | merge.to_remember)._replace(unsaid=merge.unsaid)
        is_as_stored = is_reread and last.imported and last.imported.layout == self._pairing.layout
        if version.said or not is_as_stored or version.is_complete != last.is_complete:
            self.batch.versions.append(version)
        return bool(values or add or remove or has_cover)

    def _identity_on(self, book: int, name: str) -> str:
        """The identity of the tag that the source's name for it means on this book."""
        if ";" in name and self._planner.two_way is not ONE_WAY:
            held = (tag for tag in self._draft.tags_of(book) if sent_identity(tag) == sent_identity(name))
            name = next(held, self._planner.two_way.spelling(name))
        return self._draft.vocabulary.resolve(name)

    def _exclusive_group(self, key: str) -> str | None:
        """The group of a key's tag, if a book has only one of that group."""
        vocabulary = self._draft.vocabulary
        return vocabulary.one_per_book.get(vocabulary.resolve(key[5:])) if field_of(key) == "tags" else None

    def _version(self, place: int, record: Record, last: Memory, said: Said) -> Version:
        is_complete = not (record.problems or "tags blocked" in self._events)
        return Version(last.book, said, last.row, (), self._planner.book_file.fingerprints[place], is_complete)

    def _retag(self, book: Book, record: Record, add: list[str], remove: list[str]) -> None:
        if not (add or remove):
            return
        held = [*self._draft.tags_of(book.id), *private_tags(self._draft.readings.of(book.id, self._reader))]
        if len(held) + len(add) > tags.MOST_TAGS_ON_A_BOOK:
            add = _fitting(record, add, set(held).difference(remove))
        added = self._draft.resolve_tags(map(self._planner.two_way.spelling, add))
        if record.tag_paths:
            added = nest_new_tags(self._draft, added, record.tag_paths)
        self._draft.confirm(book.id, added)
        self._draft.retag(book.id, added, remove)

    def _add_second_texts(self, book: Book, record: Record) -> None:
        """Puts a repeated row's review and note below the first, as when a log has a row for each reading."""
        for name in ("review", "private_note"):
            held, given = self._draft.readings.of(book.id, self._reader)[name], record.values.get(name, "")
            if held and given not in held:
                self._draft.edit_reading(book.id, merging.checked(record, name, f"{held}\n\n{given}"))


def _as_private(tag: str) -> str:
    return tag if tag.startswith(tags.PRIVATE) else tags.visible((tags.PRIVATE + tag)[: tags.LONGEST_TAG])


def _fitting(record: Record, add: list[str], held: set[str]) -> list[str]:
    """Those of the tags that a book has room for. Shared and private ones are counted apart."""
    fitting: list[str] = []
    for is_private, noun in ((False, "tag"), (True, "private tag")):
        room = max(0, tags.MOST_TAGS_ON_A_BOOK - sum(tags.is_private(tag) == is_private for tag in held))
        wanted = [tag for tag in add if tags.is_private(tag) == is_private]
        fitting += wanted[:room]
        if len(wanted) > room:
            record.problems.append(
                f"A book can have at most {text.counted(tags.MOST_TAGS_ON_A_BOOK, noun)}. "
                f"{len(wanted) - room:,} were left out."
            )
    return fitting
