"""One sync: take Calibre's changes, send ours, and read those back."""

import asyncio
from collections.abc import Generator, Iterator
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.utils import timezone

from library import sql, text
from library.calibre import choices, libraries, outgoing
from library.calibre.client import CalibreProblem, Client, Refused, expecting_calibre
from library.calibre.contents import Contents
from library.calibre.libraries import Probe
from library.calibre.outgoing import Difference
from library.calibre.writing import AnotherLibrary, Writer
from library.errors import BooktagsError, InvalidInput
from library.importing.files.records import BookFile, Options, parts_of
from library.importing.importer import import_batches
from library.importing.planning import Batch
from library.importing.preview import preview_batches
from library.importing.report import Report
from library.importing.sources import open_as_before, read_as_before
from library.importing.two_way import TwoWay, sent_identity
from library.index.snapshot import Snapshot
from library.jobs.runs import Progress, Run, Waiting
from library.journal import head
from library.journal.catch_up import catch_up
from library.journal.readers import reader_in_force
from library.journal.reads import read, read_in_steps
from library.journal.vocabulary import vocabulary_at
from library.models import CalibreBook, CalibreLibrary, Import
from library.operations.sources import imports_in_effect
from library.requesting import in_the_background
from library.text.tags import identity

BOOKS_PER_ROUND = 500  # are sent, and then read back
MOST_BOOKS_WHEN_LIGHT = 5000
MOST_CONFLICTS_KEPT = 50
Steps = Iterator[Progress]


class Superseded(CalibreProblem):
    def __init__(self) -> None:
        super().__init__("Another sync has taken over, or the choices were changed. Nothing is lost.")


def as_a_job(run: Run) -> Steps:
    run.is_light = True
    with suppress(Superseded):
        yield from Sync(run).steps()


@lru_cache(maxsize=1)  # A sync asks several times, and a large library has tens of thousands.
def _spellings(snapshot: Snapshot) -> dict[str, str]:
    """Every tag, by its identity."""
    return {identity(each.tag): each.tag for each in snapshot.all_tags()}


class Sync:
    """One sync with Calibre. Run `steps` or `preview` once; `taken`, `sent` and `waiting` then have the result."""

    def __init__(self, run: Run) -> None:
        if not settings.CALIBRE:
            raise InvalidInput(
                "Set BOOKTAGS_CALIBRE to the address of Calibre's Content server, or a library's folder."
            )
        self.taken: Report | None = None  # None if Calibre had no news
        self.sent = 0
        self.waiting: list[Difference] = []
        self._run, self._lease = run, uuid4()
        self._library = choices.current()
        self._client: Client | None = None
        self._contents: Contents | None = None

    def steps(self, *, send: bool | None = None) -> Steps:
        """Takes Calibre's changes, and sends ours if that is on. `send=True` turns it on; `send=False` skips it."""
        if send:
            choices.check_can_send(self._library)
        with self._run.saving():
            CalibreLibrary.objects.update_or_create(pk=1, defaults={"lease": self._lease, "tried": timezone.now()})
            self._library = choices.current()
        try:
            with libraries.connected() as self._client:
                self.taken = yield from self._follow()
                if send:
                    choices.check_can_send(self._library)
                    self._save(is_sending=True)
                if self._library.is_sending and send is not False:
                    yield from self._send()
        except BooktagsError as error:
            self._save(problem=str(error), is_another=isinstance(error, AnotherLibrary))
            raise
        is_eventful = self.sent or (self.taken and self.taken.change)
        self._save(problem="", is_another=False, outcome=str(self) if is_eventful else self._library.outcome)

    def preview(self, *, send: bool) -> Steps:
        """Works out what `steps` would do, and saves and sends nothing."""
        if send:
            choices.check_can_send(self._library)
        with libraries.connected() as self._client:
            probe = libraries.probe(self._client)
            is_known = self._is_known(probe)
            if probe.numbers and self._stamp(probe) != self._library.followed:
                book_file, self.taken = self._open(), Report()
                for _ in preview_batches(None, book_file, self.taken, self._two_way()):
                    yield Progress(self.taken.rows, book_file.rows)
        if send and is_known:
            self.waiting = read(partial(outgoing.differences, library=self._library))

    def __str__(self) -> str:
        taken = f"From Calibre: {self.taken.summary('Calibre') if self.taken else 'nothing new'}."
        return f"{taken} To Calibre: the tags of {text.counted(self.sent, 'book')}." if self.sent else taken

    def _follow(self) -> Generator[Progress, None, Report | None]:
        """Imports Calibre's books, unless nothing has changed since the last time."""
        # Other jobs go on while a sleeping laptop does not answer.
        probing = in_the_background(lambda: asyncio.to_thread(libraries.probe, self._client))
        while wait([probing], timeout=0.1).not_done:
            yield Waiting(0, 0)
        probe, report = probing.result(), None
        self._save(reached=timezone.now())
        if self._stamp(probe) != self._library.followed:
            self._record_library(probe)
            if probe.numbers:
                report = yield from self._import(probe)
        with self._saving():
            CalibreBook.objects.filter(sent__isnull=False).update(sent=None)
            self._save(followed=self._stamp(probe), newest_change=max(probe.changed.values(), default=None))
        return report

    def _stamp(self, probe: Probe) -> str:
        """A text that changes with Calibre's books, and when one of this source's imports is added or undone."""
        imports = list(imports_in_effect().filter(source=self._library.source_id or 0).values_list("id", flat=True))
        return f"{settings.CALIBRE} {probe.stamp} {len(imports)} {sum(imports)}"

    def _is_known(self, probe: Probe) -> bool:
        """Whether half of the books are those of last time, as no route gives a library's own id.

        Another library is refused unless the setting has changed too.
        """
        known = set(CalibreBook.objects.values_list("name", flat=True))
        common = len(known & probe.numbers.keys())
        if not known or (common and 2 * common >= min(len(known), len(probe.numbers))):
            return True
        if self._library.address == settings.CALIBRE:
            raise AnotherLibrary
        return False

    def _record_library(self, probe: Probe) -> None:
        """Stores which library it is, and Calibre's number for each book."""
        with self._saving():
            if not self._is_known(probe):
                self._save(source_id=None, columns={}, chosen_columns={}, conflicts=[], outcome="")
            self._save(address=settings.CALIBRE, name=probe.name, is_sending=self._library.is_sending)
            stored, numbers = dict(CalibreBook.objects.values_list("name", "number")), probe.numbers
            stale = (name for name, number in stored.items() if numbers.get(name) != number)
            CalibreBook.objects.filter(name__in=sql.any_of(stale)).delete()
            new = (pair for pair in numbers.items() if stored.get(pair[0]) != pair[1])
            sql.insert_rows(CalibreBook, ("name", "number"), new)

    def _import(self, probe: Probe) -> Generator[Progress, None, Report]:
        self._note_size()
        book_file, report = self._open(), Report()
        name = f"{probe.name} (Calibre)"
        for _ in import_batches(None, book_file, name, report, self._saving, self._note_conflicts, self._two_way()):
            yield Progress(report.rows, book_file.rows)
        imported = Import.objects.get(pk=report.import_id or 0)
        read_as_tags = {each.header for each in book_file.columns if "tags" in parts_of(each.destination)}
        columns = self._contents.tag_columns if self._contents and not imported.has_private_shelves else {}
        usable = {label: header for label, header in columns.items() if header in read_as_tags}
        self._save(source_id=imported.source_id, columns=usable)
        return report

    def _open(self) -> BookFile:
        """Reads the whole library, with the settings that were last chosen for an import of it."""
        if not self._client:
            return open_as_before(libraries.database_file(), reader_in_force(None), Options())
        self._contents = None  # The last one's memory is freed first.
        return read_as_before(self._read_contents(self._client).open, reader_in_force(None), Options())

    def _read_contents(self, client: Client) -> Contents:
        with expecting_calibre():
            self._contents = self._contents or Contents(client, self._known_tags)
        return self._contents

    def _known_tags(self) -> set[str]:
        """The `sent_identity` of every tag that is here, that Calibre last had, or that was just sent."""
        ours = set(map(sent_identity, read(_spellings).values()))
        return ours.union(outgoing.tags_said(self._library), *self._just_sent().values())

    def _just_sent(self) -> dict[str, Any]:
        """By source id, the tags that were written to Calibre and have not been read back yet."""
        return dict(CalibreBook.objects.filter(sent__isnull=False).values_list("name", "sent"))

    def _two_way(self) -> TwoWay:
        ours = read(_spellings)
        with_commas = {sent_identity(tag): tag for tag in ours.values() if sent_identity(tag) not in ours}
        return TwoWay(self._library.is_sending, self._just_sent(), with_commas)

    def _note_conflicts(self, batch: Batch) -> None:
        found = [
            [record.source_id, event.removeprefix("both "), example, timezone.localdate().isoformat()]
            for record, _, events in batch.outcomes
            for event, example in events.items()
            if event.startswith("both ") and event != "both private_note"
        ]
        if found:
            again = [each[:2] for each in found]
            earlier = [each for each in self._library.conflicts if each[:2] not in again]
            self._save(conflicts=[*found, *earlier][:MOST_CONFLICTS_KEPT])

    def _send(self) -> Steps:
        settled = f"{head.latest().stamp} {self._library.followed}"
        if settled == self._library.settled or not self._client:
            return
        choices.check_can_send(self._library)
        self._note_size()
        catch_up()
        found = yield from read_in_steps(partial(outgoing.differences, library=self._library), Waiting(0, 0))
        refused: list[str] = []
        for rounds, batch in enumerate(sql.batches(found, BOOKS_PER_ROUND)):
            writer = self._writer(self._client)
            column_of = self._columns_for(batch, writer)
            self._note_sending(batch)
            for done, difference in enumerate(batch, rounds * BOOKS_PER_ROUND + 1):
                if not CalibreLibrary.objects.filter(lease=self._lease).exists():
                    raise Superseded
                try:
                    self.sent += writer.write(difference, column_of)
                except Refused as error:
                    refused.append(str(error))
                yield Progress(done, len(found))
            yield from self._follow()
        if refused:
            raise CalibreProblem(f"The tags of {text.counted(len(refused), 'book')} still wait. {refused[0]}")
        self._save(settled=settled)

    def _writer(self, client: Client) -> Writer:
        imported, contents = choices.last_import(self._library), self._read_contents(client)
        columns = {label: header for label, header in contents.tag_columns.items() if label in self._library.columns}
        return Writer(client, contents, Options(**imported.options if imported else {}), columns)

    def _columns_for(self, batch: list[Difference], writer: Writer) -> dict[str, str]:
        """Each new tag's label: its group's, or else that of the column where Calibre has it or its former name."""
        vocabulary = read(vocabulary_at)
        labels = choices.column_by_group(self._library, vocabulary, default="")
        former = {vocabulary.resolve(tag): tag for each in batch for tag in each.remove}
        return {
            tag: labels.get(vocabulary.group_of.get(identity(tag), ""))
            or writer.column_with(tag)
            or writer.column_with(former.get(identity(tag), tag))
            or "tags"
            for tag in {tag for each in batch for tag in each.add}
        }

    def _note_sending(self, batch: list[Difference]) -> None:
        """Stores which tags are about to be written, so that no import takes our own change for someone's there."""
        with self._saving():
            for each in batch:
                changing = sorted(map(sent_identity, (*each.add, *each.remove)))
                CalibreBook.objects.filter(name=each.name).update(sent=changing)

    def _note_size(self) -> None:
        self._run.is_light &= CalibreBook.objects.count() <= MOST_BOOKS_WHEN_LIGHT

    def _save(self, **values: Any) -> None:
        with self._saving():
            CalibreLibrary.objects.update(**values)
        vars(self._library).update(values)

    @contextmanager
    def _saving(self) -> Iterator[None]:
        """Commits the block only while this is the newest sync. A command and a job may run at once."""
        with self._run.saving():
            if not CalibreLibrary.objects.filter(lease=self._lease).update(tried=timezone.now()):
                raise Superseded
            yield
