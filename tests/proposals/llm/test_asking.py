"""The question, the service, the page and the command."""

import gzip
import re
from io import StringIO

import pytest
from django.core.management import call_command

from booktags.job_worker import KINDS
from library.backups.backup import back_up
from library.jobs.worker import Worker
from library.journal.reads import read
from library.models import Job
from library.operations.books import add_book
from library.operations.groups import sort_tags
from library.operations.tags import set_meaning
from library.proposals import store
from library.proposals.llm import client
from library.proposals.llm.answers import decided
from library.proposals.llm.question import FOR_A_SERVICE
from tests.support.catalogue import add, add_numbered, form_values, link
from tests.support.language_model import answer_to, books_in, says
from tests.support.open_library import answer, hang
from tests.support.proposals import fresh

PAGE = "/proposals/ask/"


def command(*arguments):
    call_command("ask_llm", *arguments, stdout=(output := StringIO()), stderr=StringIO())
    return output.getvalue()


def ask_on_the_page(editor, address=PAGE, action="ask"):
    landing = editor.post(address, {"action": action})["Location"]
    worker = Worker("test", KINDS)
    while Job.objects.working().filter(kind="ask-llm").exists():
        worker.run_next()
    return landing


def fantasies():
    return read(decided)["fantasy"][0].tolist()


def test_the_question_has_the_owners_words_and_nothing_private(editor):
    values = {"title": "Mort", "authors": ["Terry Pratchett"], "notes": "hush", "review": "hush", "rating": 4.5}
    add_book(editor.account, values | {"private_note": "hush", "extra": {"a": "hush"}}, ["my:hush", "read", "audible"])
    add("Alcools", "Poésie", "guerre", "cosy mystery", "Paris")
    sort_tags(None, ["cosy mystery"], "Genre")
    sort_tags(None, ["Paris"], "Place")
    set_meaning(None, "cosy mystery", "no gore")
    asked = editor.get(PAGE).context["question"].text
    assert asked == command("--print")
    assert asked.endswith("\n1 | Mort | Terry Pratchett\n")
    listed = set("; ".join(re.findall(r"^\w+: (.*)", asked, re.MULTILINE)).split("; "))
    assert {"Poésie", "guerre", "cosy mystery", "fantasy"} <= listed
    assert listed.isdisjoint({"poetry", "war", "Paris", "audible", "read"})
    assert "no gore" in asked
    assert not re.search(r"hush|4\.5", asked)
    assert len(books_in(command("--print", "--all"))) == 2


def test_each_book_is_asked_about_once_in_batches_that_fit(service):
    for number in range(30):
        add(f"Book {number}", description="ü" * 5000)
    assert "Kept answers for 30 books." in command()
    assert max(len(each.encode()) for each in service.questions) <= FOR_A_SERVICE.bytes
    assert "No book to ask about" in command()
    assert [int(book) for each in service.questions for book, _ in books_in(each)] == fantasies() == [*range(1, 31)]
    assert "Kept answers for 1 book." in command("--again", "--query", "title:29")


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ([answer(429), answer(429)], "fewer requests"),
        ([answer(429, Retry_After="86400")], "fewer requests"),
        ([hang, hang], "too long to answer"),
        ([answer(200, b"{", Content_Length="99")] * 2, "cut off"),
        ([answer(200, b"<html>")], "OpenAI-compatible"),
        ([answer(307, Location="/v1/chat/completions")], "redirected"),
        ([says("I would rather not."), says(None), says("")], "no line in the form"),
    ],
)
def test_a_failure_is_told_plainly_and_loses_nothing(service, editor, monkeypatch, faults, message):
    if hang in faults:
        service.faults.append(
            lambda request: monkeypatch.setattr(client, "SECONDS_FOR_A_REQUEST", 0.2) or right(request)
        )
    else:
        service.faults.append(None)

    def right(request):
        says(answer_to(service.questions[0], service.tags_by_title))(request)

    add_numbered(30)
    service.faults += faults
    landing = ask_on_the_page(editor)
    assert message in editor.get(landing).text
    assert (len(fantasies()), len(service.questions)) == (20, 1 + len(faults))
    monkeypatch.setattr(client, "SECONDS_FOR_A_REQUEST", 30)
    ask_on_the_page(editor, landing, "go-on")
    assert (len(fantasies()), len(books_in(service.questions[-1]))) == (30, 10)


@pytest.mark.parametrize("setting", ["LLM_KEY", "LLM_MODEL", "LLM_URL"])
def test_a_wrong_setting_is_named_and_the_key_is_not(service, editor, settings, caplog, tmp_path, setting):
    add("Book 1")
    setattr(settings, setting, getattr(settings, setting) + "x")
    page = editor.get(ask_on_the_page(editor)).text
    assert f"check BOOKTAGS_{setting}" in page
    back_up(tmp_path / "backup")
    stored = gzip.decompress((tmp_path / "backup").read_bytes()).decode() + str(list(Job.objects.values()))
    assert "a-secret-key" not in page + editor.get(PAGE).text + caplog.text + stored


def test_the_books_after_a_cut_are_asked_about_again(service):
    add_numbered(3)
    service.faults.append(says("1 | Book 1 | fantasy\n2 | Book 2 | science", "length"))
    assert "Kept answers for 3 books. Dropped 1 line that was cut off." in command()
    assert fantasies() == [1, 2, 3]


def test_pasting_leads_to_the_next_batch_and_then_to_the_proposals(editor):
    add_numbered(300)
    page = editor.get(PAGE)
    refused = editor.post(PAGE, form_values(page) | {"answer": "Sorry, I cannot."})
    assert (refused.status_code, form_values(refused)["answer"]) == (400, "Sorry, I cannot.")
    for books, then in ((250, PAGE), (50, "/proposals/")):
        page = editor.get(PAGE)
        assert len(page.context["question"].books) == books
        pasted = answer_to(page.context["question"].text, {"Book 7": "fantasy", "Book 277": "fantasy"})
        assert editor.post(PAGE, form_values(page) | {"answer": pasted})["Location"] == then
    assert fantasies() == [7, 277]
    assert editor.get(editor.get(PAGE).context["again_url"]).context["left"] == 300


def test_asking_about_books_that_have_a_genre_leads_back_to_a_press_that_covers_them(editor):
    add("Mort", "humour")
    address = link(editor.get("/proposals/?all=1"), "Ask a language model<")
    landing = editor.post(address, form_values(editor.get(address)) | {"answer": "1 | Mort | fantasy"})["Location"]
    page = fresh(editor, landing).text
    assert ("Now add the proposed tags" in page, "Tag 1 book" in page) == (True, True)


def test_a_tag_that_came_after_the_question_is_not_denied(editor):
    add("Mort")
    page = editor.get(PAGE)
    sort_tags(None, ["death"], "Topic")
    editor.post(PAGE, form_values(page) | {"answer": "1 | Mort | fantasy"})
    assert (fantasies(), "death" in read(decided)) == ([1], False)


def test_a_new_tag_asked_about_alone_is_proposed(editor, tmp_path):
    add("Mort", "fantasy")
    add("Dune")
    assert "\nTag: cosy mystery\n" in command("--print", "--tag", "cosy mystery")
    (tmp_path / "answer").write_text("1 | Mort | cosy mystery\n2 | Dune | -\n")
    command("--answer", tmp_path / "answer", "--tag", "cosy mystery")
    assert read(store.proposed)["cosy mystery"].ids.tolist() == [1]
    assert [editor.get(PAGE, {"tag": tag}).context["left"] for tag in ("cosy mystery", "")] == [0, 1]
    assert [editor.get(PAGE, {"tag": tag}).status_code for tag in ("read", "my:x")] == [400, 400]
