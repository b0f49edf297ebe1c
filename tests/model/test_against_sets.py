"""Random operations and queries, against plain Python sets."""

import pytest

from library.index import snapshot, writes
from library.journal import entries
from library.journal.verifying import verify
from library.query.tree import EVERYTHING
from library.search import columns, facets, ordering, tag_table
from tests.model.model import Model


@pytest.fixture
def low_thresholds(monkeypatch):
    """Brings every switch between strategies within reach of a hundred books, and records the ways taken."""
    monkeypatch.setattr(writes, "BITMAP_FROM_BOOKS", 8)
    monkeypatch.setattr(writes, "BITMAP_FROM_SHARE", 0.05)
    monkeypatch.setattr(entries, "ENTRY_SIZE", 25)
    monkeypatch.setattr(facets, "COST_PER_PACKED_BOOK", 6)
    monkeypatch.setattr(facets, "LONGEST_CALL", 15)
    monkeypatch.setattr(snapshot, "BOOKS_PER_CALL", 9)
    monkeypatch.setattr(tag_table, "IDS_PER_BITMAP", 12)
    taken = set()

    def watch(module, name):
        original = getattr(module, name)

        def watched(*arguments):
            result = original(*arguments)
            taken.add((name, result is not None))
            return result

        monkeypatch.setattr(module, name, watched)

    watch(facets, "_count_on_bitmaps")
    watch(columns, "_patched")
    watch(ordering, "_near_the_start")
    return taken


@pytest.mark.parametrize("seed", range(6))
def test_the_catalogue_behaves_like_sets(seed, redis, low_thresholds):
    model = Model(seed)
    operations = [
        *(model.add, model.import_some, model.import_some, model.edit, model.edit, model.retag, model.delete),
        model.merge_books,
        *(model.merge, model.respell, model.delete_tag, model.nest, model.nest, model.unnest, model.alias),
        *(model.shelve, model.undo_latest, model.undo_latest, model.undo_any_and_redo, redis.flushall),
        *(model.rate, model.mark_many, model.tag_privately, model.tag_privately, model.merge_private),
        *(model.sort, model.sort, model.make_places_exclusive),
    ]
    for step in range(150):
        model.step(model.random.choice(operations))
        model.check_state()
        for query in (EVERYTHING, model.some_query(), model.some_query()):
            model.check_query(query)
        if step % 6 == 0:
            assert verify() == []
    assert len(low_thresholds) == 6, "Each of the three choices must have gone both ways"
    assert not redis.keys("*scratch*")

    while model.undoable:
        model.undo_latest()
    model.check_query(EVERYTHING)
    assert (model.books, verify()) == ({}, [])
