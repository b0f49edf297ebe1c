"""Proposals know a starter by its other names, keep to one per book, and know nothing of private tags."""

import pytest

from library.errors import InvalidInput
from library.journal.reads import read
from library.operations.groups import save_group
from library.proposals.operations import answer_proposals
from library.proposals.reviewing import screen_for
from library.proposals.topics import worth_offering
from tests.support.catalogue import add, tags_of
from tests.support.proposals import proposed_for, work_out

pytestmark = pytest.mark.usefixtures("catalogue")


def offered():
    return {topic.tag for topic in read(worth_offering)}


def test_a_starter_is_offered_only_under_the_librarys_name():
    add("Pensées", "philosophie")
    assert offered() & {"philosophie", "philosophy"} == {"philosophie"}


def test_a_private_tag_is_never_offered_suggested_or_shown(owner):
    add("Dune", "my:gifts", "sand", authors=["Frank Herbert"])
    add("Dune Messiah", "my:secret", authors=["Frank Herbert"])
    assert "my:gifts" not in proposed_for(2)
    assert not offered() & {"my:gifts", "my:secret"}
    work_out("sand")
    page = owner.get("/proposals/tag/", {"name": "sand"}).text
    assert ("Dune Messiah" in page, "secret" in page, "gifts" in page) == (True, False, False)
    with pytest.raises(InvalidInput, match="private tag"):
        read(lambda snapshot: screen_for(snapshot, "my:gifts"))


def test_an_accepted_tag_replaces_the_other_of_a_group_that_is_one_per_book():
    save_group(None, "Form", is_one_per_book=True)
    answer_proposals(None, "poetry", [add("Odes", "essays")], [])
    assert tags_of(1) == ["poetry"]
