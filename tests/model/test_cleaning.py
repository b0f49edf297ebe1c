"""Bulk cleaning, blocks and answers to proposals among rules and other operations, under undo in any order."""

import copy
import os
from contextlib import suppress

import pytest

from library.backups import backup
from library.errors import InvalidInput
from library.journal import origins
from library.journal.history import Undos
from library.journal.reads import read
from library.journal.vocabulary import Pair, Vocabulary, vocabulary_at
from library.journal.writes import write
from library.models import Change
from library.operations import tags
from library.operations.undo import undo
from library.proposals.operations import answer_proposals, take_back_rejections
from library.tidying.splitting import split
from tests.model.test_rules import ModelWithRules
from tests.model.test_undo_order import state, undo_all

SEEDS = range(int(os.environ.get("UNDO_SEEDS", 2)))


def views_of(vocabulary):
    names = ("pairs", "aliases", "shelves", "rules", "blocked", "rejected", "parents", "children")
    views = {name: getattr(vocabulary, name) for name in names}
    ancestors = {tag: vocabulary.ancestors(tag) for tag in vocabulary.parents}
    return copy.deepcopy([views, ancestors, set(vocabulary.spellings)])


class ModelWithCleaning(ModelWithRules):
    """It only chooses the operations. Some of its tags can be split, and some are named like books' ids."""

    def __init__(self, seed):
        super().__init__(seed)
        self.tags = ["t0", "t1 / t2", "1", "t1", "t0 / t3 / 2", "2", "t2", "t3"]

    def step(self, operation):
        with suppress(InvalidInput):  # as for a blocked name
            super().step(operation)
        self.follow_the_catalogue()
        for book in self.books.values():
            book |= {"gave": set(), "removed": set()}
        self.rules = {(rule.source, query) for query, rules in read(vocabulary_at).rules.items() for rule in rules}

    def clean(self, cleaning, *arguments, kind=Change.Kind.ORGANISING):
        def plan(draft):
            shared = views_of(draft.vocabulary)
            draft.relink()
            views_of(draft.vocabulary)  # Fills the caches of the draft's own copy.
            cleaning(draft, [name for name in names if draft.is_a_tag(name)], *arguments)
            assert views_of(draft.vocabulary) == views_of(Vocabulary(draft.vocabulary.pairs.values()))
            assert views_of(vocabulary_at(draft.snapshot)) == shared

        names = self.random.sample(self.tags, 2 if cleaning in (tags.block, tags.delete) else 4)
        write(None, plan, kind=kind)

    def answer(self):
        books = self.random.sample(range(1, 5), 4)
        answer_proposals(None, self.some_tag(), books[:1], books[1:])

    def take_back(self):
        if rejected := read(vocabulary_at).rejected:
            take_back_rejections(None, self.random.choice(sorted(rejected)), [1, 2])

    def operations(self):
        return [
            lambda: self.clean(tags.merge, self.some_tag()),
            lambda: self.clean(tags.nest, self.some_tag()),
            lambda: self.clean(tags.delete, kind=Change.Kind.EDIT),
            lambda: self.clean(split, "", self.random.choice(["", "first", "last"]), kind=Change.Kind.EDIT),
            lambda: self.clean(tags.block),
            lambda: write(None, lambda draft: tags.unblock(draft, self.tags), kind=Change.Kind.ORGANISING),
            *(self.answer, self.answer, self.answer, self.take_back, self.make_rule, self.make_rule, self.remove_rule),
            *(self.import_some, self.edit, self.retag, self.delete, self.rename, self.rename, self.shelve),
        ]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_order_of_undos_makes_no_difference_to_cleaning(seed, catalogue, tmp_path):
    model = ModelWithCleaning(seed)
    for operation in [model.import_some, *model.random.choices(model.operations(), k=25)]:
        before, count = state(), len(model.undoable)
        model.step(operation)
        if model.undoable[count:]:
            after, undoing = state(), undo(None, model.undoable[-1][0])
            assert (state(), undoing.result) == (before, "")
            undo(None, undoing.change.pk)
            assert state() == after
    changes, whole = [change for change, _ in model.undoable], state()
    chosen = model.random.sample(changes[1:], len(changes) // 2)
    backup.back_up(tmp_path / "backup")
    ends, said = [], ""
    for order in (sorted(chosen, reverse=True), chosen):
        backup.restore(tmp_path / "backup", overwrite=True)
        assert state() == whole
        said += undo_all(order)
        ends.append((*state(), read(origins.origins_at)))
    assert ends[0][::2] == ends[1][::2]
    assert all(f"{Pair(*link).described} cannot be in place" in said for link in ends[0][1] ^ ends[1][1])

    undo_all(change for change in model.random.sample(changes, len(changes)) if change not in chosen)
    assert state() == ([], set())
    undos = Undos()
    said = undo_all(undos.undone_by(change) for change in model.random.sample(changes, len(changes)))
    assert state()[0] == whole[0]
    assert all(f"{Pair(*link).described} cannot be in place" in said for link in state()[1] ^ whole[1])
