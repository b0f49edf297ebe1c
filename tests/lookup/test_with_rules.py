"""Look-ups together with rules, blocks, rejections and backups."""

from library.backups import backup
from library.importing.files.records import Raw
from library.journal.verifying import verify
from library.models import Change
from library.operations.undo import undo
from library.proposals.operations import answer_proposals
from library.query.parser import parse
from library.tidying.rules.operations import make_rule
from tests.lookup.test_looking_up import DUNE, ISBN, look_up
from tests.support.catalogue import add_many, all_books, tags_of
from tests.tidying.test_cleaning import clean, state


def test_what_a_rule_gave_in_a_look_up_is_restored_and_undone_with_it(editor, open_library, tmp_path):
    open_library.works.append(DUNE)
    make_rule(None, parse("subject:deserts"), ["sand"]), make_rule(None, parse("tag:sand"), ["dry"])
    clean(editor, "block", "junk")
    add_many([Raw("Dune", authors=["Frank Herbert"], isbn=[ISBN], tags=["junk"])])
    answer_proposals(None, "cosy", [], [1])
    look_up(editor)
    looking_up, _, importing = Change.objects.order_by("-id")[:3]
    whole = state()
    assert tags_of(1) == ["sand"]

    backup.back_up(tmp_path / "backup")
    backup.restore(tmp_path / "backup", overwrite=True)
    assert (state(), verify()) == (whole, [])
    assert make_rule(None, parse("tag:sand"), ["dry"]).books == 0

    undoing = undo(None, importing.pk).change
    assert all_books() == []
    undo(None, looking_up.pk), undo(None, undoing.pk)
    assert [(book["tags"], book["subjects"]) for book in all_books()] == [([], [])]
