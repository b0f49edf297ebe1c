"""Stored answers and meanings follow what happens to tags and books."""

from library.backups.backup import back_up, restore
from library.journal.reads import read
from library.journal.vocabulary import vocabulary_at
from library.operations.tags import merge_tags, remove_alias, rename_tag, set_meaning
from library.operations.undo import undo
from library.proposals import store
from library.proposals.llm.answers import decided
from library.proposals.llm.asking import keep_pasted, unanswered
from library.tidying.duplicates.merging import merge_books
from tests.support.catalogue import add, tags_of


def verdicts(tag):
    return [ids.tolist() for ids in read(decided).get(tag, ())]


def meanings():
    return {tag: pair.target for tag, pair in read(vocabulary_at).meanings.items()}


def three_answers():
    for title in "ABC":
        add(title)
    add("D", "fantasy", "horror")
    keep_pasted(None, "1 | A | fiction; fantasy\n2 | B | fiction; horror\n3 | C | ?")


def test_answers_are_proposed_but_tag_nothing_and_a_later_one_overrules(catalogue):
    three_answers()
    assert verdicts("fantasy") == [[1], [2]]
    assert set(read(lambda snapshot: store.proposed_for(snapshot, [1]))[1]) == {"fiction", "fantasy"}
    assert tags_of(1) == []
    keep_pasted(None, "1 | A | -\n2 | B | fantasy", tag="fantasy")
    assert (verdicts("fantasy"), verdicts("horror")) == ([[2], [1]], [[2], [1]])


def test_answers_follow_a_rename_without_its_alias_a_merge_and_its_undo(catalogue):
    three_answers()
    rename_tag(None, "fantasy", "magic")
    remove_alias(None, "fantasy", "magic")
    assert (verdicts("magic"), verdicts("fantasy")) == ([[1], [2]], [])
    merged = merge_tags(None, ["horror"], into="magic")
    assert verdicts("magic") == [[1, 2], []]
    undo(None, merged.change.pk)
    assert (verdicts("magic"), verdicts("horror")) == ([[1], [2]], [[2], [1]])


def test_an_answer_follows_the_undo_of_an_earlier_rename(catalogue):
    add("A")
    add("B", "fantasy")
    renamed = rename_tag(None, "fantasy", "magic")
    keep_pasted(None, "1 | A | magic")
    undo(None, renamed.change.pk)
    assert verdicts("fantasy") == [[1], []]


def test_a_book_that_stays_gets_the_answer_of_one_merged_into_it(catalogue):
    three_answers()
    kept = add("A again")
    merge_books(None, kept, [1])
    assert verdicts("fantasy") == [[kept], [2]]
    assert read(lambda snapshot: unanswered(snapshot, [3, 4, kept])) == [4]


def test_a_backup_holds_answers_and_meanings(catalogue, tmp_path):
    three_answers()
    set_meaning(None, "horror", "frightening")
    back_up(tmp_path / "backup")
    keep_pasted(None, "1 | A | horror")
    assert verdicts("horror") == [[1, 2], []]
    restore(tmp_path / "backup", overwrite=True)
    assert (verdicts("horror"), meanings()) == ([[2], [1]], {"horror": "frightening"})


def test_a_meaning_is_replaced_follows_its_tag_and_can_be_undone(catalogue):
    add("A", "snug", "warm")
    set_meaning(None, "snug", "no gore")
    second = set_meaning(None, "snug", "tea and cats")
    rename_tag(None, "snug", "comfy")
    assert meanings() == {"comfy": "tea and cats"}
    undo(None, second.change.pk)
    assert meanings() == {"comfy": "no gore"}
    set_meaning(None, "warm", "kind")
    merged = merge_tags(None, ["comfy"], into="warm")
    assert meanings() == {"warm": "kind"}
    undo(None, merged.change.pk)
    set_meaning(None, "warm", " ")
    assert meanings() == {"comfy": "no gore"}
