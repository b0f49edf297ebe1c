"""The rules for one book's old ratings and statuses, where the first release's files have no example."""

import pytest

from library.journal.replay.journal_range import Step
from library.migrations._version_1.entries import Origin, Rewriter
from library.migrations._version_1.ownership import Event, Ownership


def after(*steps):
    ownership = Ownership()
    for author, kind, event in steps:
        ownership = ownership.after(event, author, kind)
    return ownership


@pytest.mark.parametrize(
    ("tag", "status"),
    [("to read", "to-read"), ("currently reading", "currently-reading"), ("read but unowned", "read")],
)
def test_a_librarything_collection_is_the_status_that_it_would_be_today(tag, status):
    ownership = after(("ann", "import", Event(added=(tag,), imported=("", tag))))
    assert (ownership.journal_values(), ownership.second_statuses()) == (
        {"status@ann": status, "last_imported@ann": f"?:{status}"},
        set(),
    )


def test_a_second_status_counts_again_once_the_later_one_is_taken_off():
    both = after(("ann", "edit", Event(added=("read",))), ("ann", "edit", Event(added=("to-read",))))
    assert (both.statuses(), both.second_statuses()) == ({"ann": "to-read"}, {"read (second status)"})
    one = both.after(Event(removed=("to-read",)), "bob", "edit")
    assert (one.statuses(), one.second_statuses()) == ({"ann": "read"}, set())


def test_an_import_gives_its_status_although_someone_else_had_added_it():
    ownership = after(("ann", "edit", Event(added=("read",))), ("bob", "import", Event(imported=("", "read"))))
    assert ownership.statuses() == {"ann": "read", "bob": "read"}


def test_a_rating_that_was_cleared_is_gone_but_not_the_one_that_it_had_replaced():
    edits = ("ann", (None, 4)), ("bob", (4, 2)), ("cy", (2, None))
    assert after(*((name, "edit", Event(rating=edit)) for name, edit in edits)).journal_values() == {"rating@ann": 4}


def test_a_change_that_no_longer_alters_a_reading_still_counts_as_work_on_the_book():
    rewriter = Rewriter(set(), {}, set())
    rewriter.rewrite(
        {"add": [["read", [1]]], "created": [1]}, {}, Origin(1, "ann", "import", False), {1: (None, "read")}
    )
    tagging, records = {"remove": [["read", [1]]]}, {"edited": [[1, {"status": ["read", ""]}]]}
    rewriter.rewrite(tagging, records, Origin(2, "bob", "import", False), {})
    assert rewriter.ownership[1].statuses() == {"ann": "read"}
    assert Step(2, 2, False, {1}, tagging, records).worked_on() == {1}
