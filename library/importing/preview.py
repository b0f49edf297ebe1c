"""What an import would do. It plans each batch as the importer does, and saves nothing."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial

from library.importing import importer
from library.importing.disk_index import DiskIndex
from library.importing.files.records import BookFile
from library.importing.pairing import pair
from library.importing.planning import Batch, Planner, Rows
from library.importing.report import Report
from library.importing.same_book import candidates
from library.importing.signatures import Signature
from library.importing.two_way import ONE_WAY, TwoWay
from library.index.snapshot import Snapshot
from library.journal.draft import Draft
from library.journal.readers import acting_as, reader_in_force
from library.journal.reads import read
from library.models import Account

# Far above any real id, for the books that would be new.
FIRST_PLANNED_ID = 2**40


def preview_batches(
    account: Account | None, book_file: BookFile, report: Report, two_way: TwoWay = ONE_WAY
) -> Iterator[Batch]:
    """Yields each batch once it is planned and counted in `report`."""
    reader, seen = reader_in_force(account), set[int]()

    def find(rows: list[Signature]) -> list[Signature]:
        """Also gives the books as earlier batches would have left them."""
        earlier = planned.find({key for row in rows for key in _keys(row)})
        known = {each.book: each for found in (candidates(rows), *earlier.values()) for each in found}
        seen.update(book for book in known if book < FIRST_PLANNED_ID)
        return [known[book] for book in sorted(known)]

    def plan(rows: Rows, snapshot: Snapshot) -> Batch:
        draft = Draft(snapshot)
        # Finding the books is slow. A second try asks Redis for them at once, before the next write can come.
        draft.load_tags(seen)
        draft.highest_book = FIRST_PLANNED_ID + report.new
        return planner.plan(draft, rows)

    planner = Planner(book_file, pair(book_file, reader), find, two_way)
    report.describe_source(planner.pairing)
    with closing(DiskIndex[Signature]()) as planned:
        for rows, end in importer.batches(book_file, planner.pairing, 0):
            seen.clear()
            with acting_as(reader):  # Not across the yield, where a worker turns to other jobs.
                batch = read(partial(plan, rows))
            planned.add((book, _keys(each), each) for book, each in batch.signatures.items())
            importer.count_batch(planner, batch, end, report)
            yield batch


def _keys(signature: Signature) -> list[str | int]:
    return [*signature.shared_keys, *signature.source_ids]
