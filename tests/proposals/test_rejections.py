"""Rejected proposals follow their tags."""

import pytest

from library.journal.reads import read
from library.journal.vocabulary import vocabulary_at
from library.operations.tags import merge_tags, rename_tag
from library.operations.undo import undo
from library.proposals.operations import answer_proposals, take_back_rejections
from tests.support.catalogue import add
from tests.support.tags import delete_tag

pytestmark = pytest.mark.usefixtures("catalogue")


def rejected():
    return {tag: sorted(books) for tag, books in read(vocabulary_at).rejected.items()}


def test_rejections_follow_a_merge_and_go_with_their_tag_until_that_is_undone():
    add("Dune", "scifi", "sf"), add("Emma"), add("Persuasion")
    answer_proposals(None, "scifi", [], [2]), answer_proposals(None, "sf", [], [3])
    merge = merge_tags(None, ["scifi"], "sf").change
    assert rejected() == {"sf": [2, 3]}
    deletion = delete_tag(None, "sf").change
    undo(None, merge.pk)
    assert rejected() == {}
    undo(None, deletion.pk)
    assert rejected() == {"scifi": [2], "sf": [3]}


def test_a_rejected_book_is_not_mistaken_for_a_tag_of_its_number():
    add("Dune", "one"), add("Emma", "sf")
    answer_proposals(None, "sf", [], [1])
    renaming = rename_tag(None, "one", "1").change
    take_back_rejections(None, "sf", [1])
    undo(None, renaming.pk)
    assert rejected() == {}
