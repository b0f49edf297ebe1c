"""Undoing a set of changes in any order ends where undoing them newest first does, or the message says what differs."""

import os

import pytest

from library.backups import backup
from library.journal.history import Undos
from library.journal.reads import read
from library.journal.verifying import verify
from library.journal.vocabulary import Pair, vocabulary_at
from library.text.tags import identity
from tests.model.model import Model, stored_readings, undo_as_its_maker
from tests.support.catalogue import all_books, source_ids_of

SEEDS = range(int(os.environ.get("UNDO_SEEDS", 12)))


def history(seed):
    """Some changes, with undos and redos among them. The model only chooses, so it is told how each undo ended."""
    model = Model(seed, tags=7)
    operations = [model.add, model.edit, model.edit, model.retag, model.delete, model.delete_tag, model.respell]
    operations += [model.merge, model.merge, model.rename, model.rename, model.rename]
    operations += [model.nest, model.unnest, model.alias, model.shelve, model.undo_or_redo_any]
    operations += [model.rate, model.rate, model.mark_many, model.tag_privately, model.merge_private, model.sort]
    operations += [model.merge_books] * 4
    model.step(model.import_some)
    for _ in range(30):
        model.step(model.random.choice(operations))
    undone = Undos().undone()
    return model, [change for change, _ in model.undoable if change not in undone]


def state():
    readings = stored_readings()
    books = [
        book
        | {"tags": sorted(map(identity, book["tags"])), "readings": readings.get(book["id"])}
        | {"source_id": None, "other_source_ids": source_ids_of(book["id"])}  # Which comes first may differ.
        for book in all_books()
    ]
    return books, set(read(vocabulary_at).pairs)


def undo_all(changes):
    said = ""
    for change in changes:
        said += undo_as_its_maker(change).result
        vocabulary = read(vocabulary_at)
        in_use = {identity(tag) for tag, _ in read(lambda snapshot: snapshot.all_tags())}
        assert not vocabulary.aliases.keys() & {*in_use, *vocabulary.spellings}
        assert not [tag for tag in vocabulary.parents if tag in vocabulary.ancestors(tag)]
    assert verify() == []
    return said.lower()


@pytest.mark.parametrize("seed", SEEDS)
def test_the_order_of_undos_makes_no_difference_that_is_not_named(seed, catalogue, tmp_path):
    model, standing = history(seed)
    chosen = sorted(model.random.sample(standing[1:], model.random.randint(2, len(standing) - 1)))
    backup.back_up(tmp_path / "backup")
    said_newest_first = undo_all(reversed(chosen))
    books, links = state()
    for order in (chosen, model.random.sample(chosen, len(chosen))):
        backup.restore(tmp_path / "backup", overwrite=True)
        said = undo_all(order) + said_newest_first
        assert state()[0] == books
        for link in state()[1] ^ links:
            assert f"{Pair(*link).described} cannot be in place" in said


@pytest.mark.parametrize("seed", SEEDS)
def test_undoing_everything_in_any_order_leaves_nothing_and_redoing_it_brings_all_back(seed, catalogue):
    model, standing = history(seed)
    books, links = state()
    undo_all(model.random.sample(standing, len(standing)))
    assert state() == ([], set())
    undos = Undos()
    said = undo_all(undos.undone_by(change) for change in model.random.sample(standing, len(standing)))
    assert state()[0] == books
    for link in state()[1] ^ links:
        assert f"{Pair(*link).described} cannot be in place" in said
