"""When a process's copy is kept, patched or loaded again."""

import pytest

from library.journal import head
from library.journal.copies import ProcessCopy
from library.models import Catalogue, Entry
from tests.support.catalogue import add

pytestmark = pytest.mark.usefixtures("catalogue")


def revisions_patched_from(copy, snapshot=None, **options):
    return copy.at(snapshot or head.latest(), lambda old, since: [*(old or []), since], **options)


def test_a_copy_is_patched_only_when_the_journal_has_moved():
    copy = ProcessCopy()
    add("Dune")
    assert revisions_patched_from(copy) == revisions_patched_from(copy) == [0]
    add("Emma")
    assert revisions_patched_from(copy) == [0, 1]
    assert revisions_patched_from(copy, depends_on="something else") == [0]


def test_a_copy_from_a_history_that_was_replaced_is_loaded_again():
    copy = ProcessCopy()
    add("Dune")
    restored = Catalogue.objects.values().get()
    add("Emma")
    revisions_patched_from(copy)
    Entry.objects.filter(revision=2).update(stamp="another history")
    Catalogue.objects.update(**restored | {"revision": 3, "stamp": "its end"})
    assert revisions_patched_from(copy) == [0]


def test_a_copy_is_never_patched_backwards():
    copy = ProcessCopy()
    add("Dune")
    earlier = head.latest()
    add("Emma")
    revisions_patched_from(copy)
    assert revisions_patched_from(copy, earlier) == [0]
