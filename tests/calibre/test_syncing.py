import gzip
import random
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.utils import timezone

from benchmarks.calibre_server import serving
from booktags.job_worker import KINDS
from library.backups.backup import back_up, restore
from library.calibre import choices, schedule
from library.calibre.client import CalibreProblem
from library.calibre.sync import Superseded, Sync
from library.errors import InvalidInput
from library.jobs.runs import Run
from library.jobs.worker import Worker
from library.journal.origins import guessed
from library.journal.reads import read
from library.journal.vocabulary import Kind, Pair, vocabulary_at
from library.journal.writes import write
from library.models import Book, CalibreLibrary, Change, Import, Job, Source, SourceRow
from library.operations.books import delete_books, edit_book, retag_books
from library.operations.groups import rename_group, sort_tags
from library.operations.tags import block, delete, rename_tag, set_privacy
from library.operations.undo import undo
from library.text.tags import MOST_TAGS_ON_A_BOOK
from tests.support.calibre import Calibre, needs_calibre
from tests.support.catalogue import add, all_books, form_values, import_file, link, tags_of, titles

pytestmark = needs_calibre
DUNE, EMMA, MORT, KIM = 1, 2, 3, 4


def sync(*options):
    call_command("sync_calibre", *options, stdout=(output := StringIO()))
    return output.getvalue()


def retag(book, add=(), remove=()):
    return retag_books(None, [book], list(add), list(remove)).change


def written(calibre):
    """Changes with any write to either side."""
    counts = [model.objects.count() for model in (Change, Import, SourceRow)]
    return counts, {number: book["last_modified"] for number, book in calibre.books().items()}, calibre.books()


def settle(calibre):
    sync("--send")
    before = written(calibre)
    assert sync("--send") == "From Calibre: nothing new.\n"
    assert "the tags of 0 books" in sync("--send", "--dry-run")
    assert written(calibre) == before


def send_and_die(after_books=1):
    """Stops a sync just after it has written to Calibre, as a kill would."""
    steps = (each := Sync(Run())).steps(send=True)
    for _ in steps:
        if each.sent == after_books:
            steps.close()


def test_the_server_gives_the_books_that_the_database_does(calibre):
    change = import_file(calibre.folder).change
    from_the_file = all_books()
    assert "0 new, 0 updated, 4 unchanged" in sync()
    assert (all_books(), Source.objects.count()) == (from_the_file, 1)

    undo(None, change)
    assert "4 new" in sync()
    for ours, theirs in zip(all_books(), from_the_file, strict=True):
        del theirs["extra"]["title_sort"]
        assert ours | {"id": 0} == theirs | {"id": 0}
    assert titles("tag:stories") == ["Mort"]
    assert [book.title for book in Book.objects.exclude(cover="")] == ["Dune"]


def test_following_takes_corrections_and_sends_nothing(calibre, owner):
    assert "4 new" in sync("--dry-run")
    assert not Book.objects.exists() and not CalibreLibrary.objects.exists()
    sync()
    retag(EMMA, ["Ours"])
    edit_book(None, DUNE, {"publisher": "Ace"}, [], [])
    calibre.set(DUNE, {"publisher": "Gollancz", "tags": ["Canon", "Spice"]})
    calibre.delete(KIM)
    assert "1 new or changed book will come" in owner.get("/calibre/").text
    said = sync()
    assert "Publisher changed both here and in Calibre on 1 book" in said and "1 book no longer in Calibre" in said
    assert "file" not in said
    assert {"Spice", "Desert"} & {*tags_of(DUNE)} == {"Spice"}
    assert calibre.tags(EMMA) == {"Canon"}
    before = written(calibre)
    assert (sync(), written(calibre)) == ("From Calibre: nothing new.\n", before)
    page = owner.get("/calibre/")
    assert "Publisher: Ace here, not Gollancz" in page.text
    assert [book.title for book in page.context["gone_books"]] == ["Kim"]
    place = f"#book_id=2&library_id={calibre.name}&panel=book_details"
    assert link(owner.get("/books/2/"), "Open in Calibre") == f"http://127.0.0.1:{calibre.port}/{place}"
    assert "Open in Calibre" not in owner.get("/books/4/").text


def test_only_shared_tags_of_books_that_differ_are_sent_and_an_undo_follows(calibre):
    sync()
    add("Only here", "a")
    delete_books(None, [KIM])
    before = calibre.books()
    change = retag(EMMA, ["Regency", "read", "my:gift"], ["Canon"])
    assert "Add: Regency (1)\n  Remove: Canon (1)" in sync("--send", "--dry-run")
    assert calibre.books() == before
    settle(calibre)
    after = calibre.books()
    assert after == before | {"2": before["2"] | {"tags": ["Regency"], "last_modified": after["2"]["last_modified"]}}
    undo(None, change.pk)
    settle(calibre)
    assert calibre.tags(EMMA) == {"Canon"}


def test_groups_go_to_their_columns_and_what_one_cannot_hold_to_the_tags(calibre, owner):
    sync()
    retag(EMMA, ["romance", "attic", "war"])
    retag(KIM, ["Cellar"])
    retag(DUNE, ["attic"], ["Hall", "Space opera"])
    sort_tags(None, ["attic", "Cellar"], "Place")
    sort_tags(None, ["war"], "About")
    owner.post("/calibre/", {"action": "columns", "column:about": "#themes"})
    rename_group(None, "About", "Matter")
    settle(calibre)
    held = [calibre.tags(EMMA, label) for label in ("tags", "#genre", "#themes", "#place")]
    assert held == [{"Canon"}, {"romance"}, {"war"}, "Attic"]
    assert (calibre.tags(DUNE, "#place"), calibre.tags(DUNE, "#genre")) == ("Attic", set())
    assert (calibre.tags(KIM, "#place"), calibre.tags(KIM)) == (None, {"Cellar"})


def test_commas_capitals_renames_and_dots_settle(calibre):
    add("Only here", "canon")
    sync()
    dune, emma, mort, kim = range(2, 6)
    retag(kim, ["Love, death", "canon", "node.js", "Discworld", "Comic"])
    settle(calibre)
    assert calibre.tags(KIM) == {"Love; death", "Canon", "node.js", "Stories.Comic.Discworld", "Stories.Comic"}
    assert tags_of(kim) == ["canon", "Comic", "Discworld", "Love, death", "node.js"]

    calibre.retag(EMMA, ["Love; death"])
    calibre.retag(KIM, remove=["Love; death"])
    retag(kim, remove=["node.js"])
    retag(mort, remove=["Discworld"])
    change = rename_tag(None, "Desert", "Sand").change
    settle(calibre)
    assert (tags_of(emma), tags_of(kim)) == (["canon", "Love, death"], ["canon", "Comic", "Discworld"])
    assert (calibre.tags(DUNE), calibre.tags(MORT)) == ({"Sand", "Canon"}, set())
    undo(None, change.pk)
    settle(calibre)
    assert "Desert" in tags_of(dune) and calibre.tags(DUNE) == {"Desert", "Canon"}


def test_a_guess_stays_one_and_what_is_removed_in_calibre_stays_removed(calibre):
    sync()
    write(None, lambda draft: draft.guess(KIM, draft.resolve_tags(["spies", "india"])), kind=Change.Kind.GUESS)
    write(None, lambda draft: draft.relink([Pair(Kind.RULE, "ruled", "author:kipling")]), kind=Change.Kind.ORGANISING)
    retag(KIM, ["by hand"])
    send_and_die()
    settle(calibre)
    assert calibre.tags(KIM) == {"spies", "india", "ruled", "by hand"}
    assert read(guessed) == {"spies": {KIM}, "india": {KIM}}
    calibre.set(KIM, {"tags": ["india"]})
    settle(calibre)
    retag(KIM, ["later"])  # Rules look at the book again.
    assert (tags_of(KIM), read(guessed)) == (["india", "later"], {"india": {KIM}})


def test_a_kill_loses_nothing_and_brings_nothing_back(calibre):
    sync()
    retag(EMMA, ["New"], ["Canon"])
    retag(KIM, ["New"])
    send_and_die()
    assert (calibre.tags(EMMA), calibre.tags(KIM)) == ({"New"}, set())
    retag(EMMA, ["Canon"], ["New"])
    settle(calibre)
    assert (tags_of(EMMA), calibre.tags(EMMA), calibre.tags(KIM)) == (["Canon"], {"Canon"}, {"New"})


def test_a_tag_added_in_calibre_during_a_sync_stays_and_a_newer_sync_takes_over(calibre):
    sync()
    retag_books(None, [DUNE, EMMA, KIM], ["Ours"], [])
    steps = (each := Sync(Run())).steps(send=True)
    next(_ for _ in steps if each.sent)
    calibre.retag(EMMA, ["Meanwhile"])
    next(steps)
    assert calibre.tags(EMMA) == {"Canon", "Meanwhile", "Ours"}
    sync()
    with pytest.raises(Superseded):
        next(steps)
    assert (tags_of(EMMA), calibre.tags(KIM)) == (["Canon", "Meanwhile", "Ours"], set())


@pytest.mark.parametrize("seed", range(3))
def test_edits_on_both_sides_end_in_agreement(calibre, seed):
    """Whichever side has changed a tag since they last agreed has its way."""
    chance, names = random.Random(seed), ["Canon", "a", "B, c", "d.e", "Straße"]
    sync("--send")
    agreed = {EMMA: {"Canon"}, KIM: set()}
    for _ in range(5):
        here, there = ({book: set(tags) for book, tags in agreed.items()} for _ in range(2))
        for _ in range(5):
            book, tag = chance.choice([EMMA, KIM]), chance.choice(names)
            # Calibre's user adds only what we have a name for.
            side = there if chance.random() < 0.5 and (tag.isalpha() or tag in there[book]) else here
            side[book] ^= {tag}
            name = tag if side is here else tag.replace(",", ";")
            (retag if side is here else calibre.retag)(book, *([[name], []] if tag in side[book] else [[], [name]]))
        if chance.random() < 0.5:
            send_and_die()
        settle(calibre)
        for book, tags in agreed.items():
            tags ^= (here[book] ^ tags) | (there[book] ^ tags)
            assert set(tags_of(book)) == tags
            assert calibre.tags(book) == {tag.replace(",", ";") for tag in tags}


def test_refusals_are_plain_and_the_password_is_kept_nowhere(calibre, settings, owner, tmp_path, caplog):
    caplog.set_level("INFO")
    sync()
    retag(KIM, ["Waits"])
    for name, value, message in [
        ("CALIBRE_USER", "guest", "does not let Booktags write"),
        ("CALIBRE_USER", "", "asks for a user name and password"),
        ("CALIBRE_PASSWORD", "s3cret but wrong", "did not accept"),
        ("CALIBRE", f"{calibre.address}x", "has no library"),
        ("CALIBRE", calibre.address.replace("/#", "/elsewhere/#"), "not as Calibre's Content server does"),
    ]:
        right = getattr(settings, name)
        setattr(settings, name, value)
        with pytest.raises(CalibreProblem, match=message) as raised:
            sync("--send")
        page = owner.get("/calibre/").text
        assert message.replace("'", "&#39;") in page
        back_up(tmp_path / "backup")
        assert "s3cret" not in f"{raised.value}{page}{caplog.text}{gzip.decompress((tmp_path / 'backup').read_bytes())}"
        setattr(settings, name, right)
    settle(calibre)
    assert calibre.tags(KIM) == {"Waits"}


def test_a_sleeping_calibre_is_waited_for_and_another_library_is_refused(calibre, settings, owner, tmp_path):
    sync("--send")
    retag(KIM, ["Waits"])
    other = shutil.copytree(calibre.folder, tmp_path / calibre.name)
    with closing(sqlite3.connect(other / "metadata.db")) as database, database:
        database.create_function("title_sort", 1, str)
        database.execute("UPDATE books SET uuid = 'other-' || id, title = 'Other ' || id")
        database.execute("DELETE FROM identifiers")
    with serving([other], "--enable-local-write") as port:
        settings.CALIBRE = (there := Calibre(port, other)).address
        CalibreLibrary.objects.update(address=there.address)
        with pytest.raises(CalibreProblem, match="another library"):
            sync("--send")
        assert Book.objects.count() == 4
        owner.post("/calibre/", {"action": "follow-another"})
        Worker("test", KINDS).run_next()
        assert (Book.objects.count(), choices.current().is_sending, there.tags(KIM)) == (8, False, set())
    with pytest.raises(CalibreProblem, match=r"cannot be reached \(Connection refused\).*last reached on"):
        sync()
    assert "Last reached on" in owner.get("/calibre/").text


def test_choices_survive_a_restore_but_hold_for_one_address(calibre, unused_libraries, settings, tmp_path):
    sync("--send")
    choices.choose_columns({"topic": "#themes"})
    retag(KIM, ["Waits"])
    back_up(tmp_path / "backup")
    choices.forget_library()
    restore(tmp_path / "backup", overwrite=True)
    assert choices.current().is_sending
    assert choices.column_by_group(choices.current(), read(vocabulary_at))["topic"] == "#themes"
    settings.CALIBRE = (copy := next(unused_libraries)).address
    list(Sync(Run()).steps())
    assert (choices.current().is_sending, copy.tags(KIM), Book.objects.count()) == (False, set(), 4)


def test_an_administrator_turns_sending_on_and_the_worker_goes_on_by_itself(calibre, owner, editor):
    def work(minutes_later=0):
        then = timezone.now() - timedelta(minutes=minutes_later)
        CalibreLibrary.objects.update(tried=then), Job.objects.update(started=then)
        schedule.start_if_due()
        while worker.run_next():
            pass

    worker = Worker("test", KINDS)
    work()
    stale = form_values(owner.get("/calibre/")) | {"action": "turn-on"}
    retag(KIM, ["<b>First"])
    work(4)
    assert "has changed since" in owner.post("/calibre/", stale, follow=True).text
    page = owner.get("/calibre/")
    assert "<b>First" not in page.text and "Add &lt;b&gt;First" in page.text
    form = form_values(page) | {"action": "turn-on"}
    assert (editor.post("/calibre/", form).status_code, calibre.tags(KIM)) == (403, set())
    owner.post("/calibre/", form)
    work()
    retag(KIM, ["Second"])
    work(1)
    assert calibre.tags(KIM) == {"<b>First"}
    work(4)
    owner.post("/calibre/", {"action": "turn-off"})
    retag(KIM, ["Third"])
    work(4)
    assert calibre.tags(KIM) == {"<b>First", "Second"}
    assert (Job.objects.count(), worker.has_done_heavy_work) == (1, False)


def test_a_folder_is_followed_and_never_written(catalogue, original, settings, owner):
    settings.CALIBRE = str(original)
    assert "4 new" in sync()
    assert sync() == "From Calibre: nothing new.\n"
    with pytest.raises(InvalidInput, match="only read"):
        sync("--send")
    assert f'--enable-local-write "{original}"' in owner.get("/calibre/").text
    # Like a lack of permission, a name that is too long is an error to the system, and it stops root too.
    for name in ("unplugged", "x" * 300):
        settings.CALIBRE = str(original / name)
        with pytest.raises(CalibreProblem, match="no Calibre library"):
            sync()


def test_undoing_another_import_leaves_calibre_its_own_tags(calibre, tmp_path):
    kim = add("Kim", authors=["Rudyard Kipling"])
    calibre.retag(KIM, ["Spies"])
    change = import_file(tmp_path / "list.csv", 'Title,Author,Tags\nKim,Rudyard Kipling,"Spies, India"\n').change
    settle(calibre)
    assert calibre.tags(KIM) == {"Spies", "India"}
    undo(None, change)
    settle(calibre)
    assert ("India" in tags_of(kim), calibre.tags(KIM)) == (False, {"Spies"})


def test_undoing_the_first_import_and_deleting_books_take_nothing_from_calibre(calibre):
    sync()
    first = Import.objects.get().change_id
    retag(EMMA, ["Ours"])
    settle(calibre)
    before = calibre.books()
    undo(None, first)
    settle(calibre)
    assert (calibre.books(), titles("tag:canon tag:ours")) == (before, ["Emma"])
    delete_books(None, list(Book.objects.values_list("id", flat=True)))
    settle(calibre)
    assert calibre.books() == before


def test_a_blocked_tag_takes_no_part(calibre):
    sync("--send")
    write(None, lambda draft: block(draft, ["Canon"]), kind=Change.Kind.ORGANISING)
    retag(KIM, ["Canon"])
    settle(calibre)
    assert (calibre.tags(EMMA), calibre.tags(KIM)) == ({"Canon"}, set())


def test_tags_that_a_book_had_no_room_for_stay_in_calibre(calibre):
    calibre.retag(KIM, many := {f"tag {number}" for number in range(MOST_TAGS_ON_A_BOOK + 2)})
    settle(calibre)
    assert calibre.tags(KIM) == many


def test_tags_that_are_deleted_made_private_or_renamed_go_from_calibre(calibre):
    add("Only here", "Love, death")
    calibre.retag(KIM, ["Love; death"])
    sync("--send")
    write(None, lambda draft: delete(draft, ["Desert"]))
    set_privacy(None, "Canon", is_private=True)
    rename_tag(None, "Love, death", "Fate")
    settle(calibre)
    assert [calibre.tags(book) for book in (DUNE, EMMA, KIM)] == [set(), set(), {"Fate"}]


def test_a_tag_whose_group_has_no_column_goes_where_calibre_has_it(calibre):
    calibre.set(EMMA, {"#themes": ["Poetry", "Nonfiction"]})  # As starters, they are not sorted into Themes.
    sync()
    retag(KIM, ["Poetry"])
    rename_tag(None, "Nonfiction", "Facts")
    settle(calibre)
    assert (calibre.tags(KIM, "#themes"), calibre.tags(EMMA, "#themes")) == ({"Poetry"}, {"Poetry", "Facts"})
