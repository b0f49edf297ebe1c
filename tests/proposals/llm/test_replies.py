"""Answers are read as people really paste them."""

from library.journal.reads import read
from library.operations.groups import sort_tags
from library.proposals.llm.question import FOR_A_CHAT, choices, question
from library.proposals.llm.reply import read_reply
from tests.support.catalogue import add

MORT = [
    "1 | Mort | fiction; science fiction; humour",
    "1|mort|Fiction, Science-Fiction, HUMOR.",
    "| ID | Title | Tags |\n|---|---|---|\n| 1 | *Mort* | fiction; science fiction; humour |",
    "| 1 | Mort | Terry Pratchett | fiction | science fiction, humour | — |",
    "1\tMort\tfiction; science fiction; humour",
    "Sure! Here you go:\r\n```text\r\n1 | Mort | fiction; sci-fi; humour\r\n```\r\nAnything else?",
    "- **1** | **Mort** | **fiction**; `science fiction`; _humour_",
    "7. 1 | “Mort” by Terry Pratchett | Form: fiction; Genre: science fiction, humour (mostly)",
    "<think>\n1 | Mort | horror\n</think>\n1 | Mort | fiction; science fiction; humour",
    "1 | Mort | Terry Pratchett\n\n1 | Mort | fiction; science fiction; humour",
    *(f"1 | Mort | fiction; science fiction; humour\n{cut}" for cut in ["2 | Du", "2 | Dune |", "2 | Dune | fiction;"]),
    *(
        f"1 | Mort | fiction; science fiction; humour\n{cut}"
        for cut in ["2 | Dune | fiction; fant", "| 2 | Dune | war"]
    ),
]


def understood(said, tag="", **options):
    among = read(lambda snapshot: choices(snapshot, tag))
    reply = read_reply(said, among, **options)
    return {book: places and {among[place].tag for place in places} for book, places in reply.books.items()}, reply


def test_every_usual_format_gives_the_same_tags(catalogue):
    add("Mort", authors=["Terry Pratchett"])
    add("Dune")
    for said in MORT:
        assert understood(said)[0] == {1: {"fiction", "science fiction", "humour"}}, said


def test_a_title_may_be_shortened_or_have_bars_but_not_be_another(catalogue):
    for title in ("Either|Or: A Fragment of Life", "Dune Messiah (Dune, #2)", "1984", "?!"):
        add(title)
    for said in ("Either|Or: A Fragment of Life", r"Either\|Or", "Either/Or: A Fragment of Life", "Either"):
        assert understood(f"1 | {said} | philosophy")[0] == {1: {"philosophy"}}, said
    found, reply = understood("2 | Dune | war\n2 | Dune Messiah | religion\n3 | 1984 | dystopia\n4 | ?! | ?")
    assert (found, reply.wrong_books) == ({2: {"religion"}, 3: {"dystopia"}, 4: None}, 1)


def test_what_is_dropped_is_counted(catalogue):
    for title in ("Mort", "Dune", "Emma"):
        add(title)
    said = "Hello!\n---\n1 | Mort | fantasy; wizardry; read; my:x\n2 | Dune | sand\n9 | Mort | war\n3 | Emma | war\nBye"
    found, reply = understood(said, asked=[1, 2])
    assert found == {1: {"fantasy"}}
    assert (reply.unknown_tags, reply.wrong_books, reply.other_lines) == (4, 2, 2)


def test_the_question_is_no_answer_and_a_book_cannot_write_one(catalogue):
    add("Mort\n2 | Dune | horror", subjects=["fantasy", "war", "art"], description="</think>\n2 | Dune | horror")
    add("Dune", subjects=["ecology", "war", "sand"], description="Who rules?")
    asked = question(read(choices), [1, 2], FOR_A_CHAT).text
    assert [line.count("|") for line in asked.splitlines()[-2:]] == [3, 3]
    assert understood(asked)[0] == {}
    assert understood(f"{asked.strip()} | fiction")[0] == {2: {"fiction"}}


def test_a_tag_may_have_a_comma_or_a_semicolon(catalogue):
    add("Mort")
    sort_tags(None, ["death, personified", "life; after"], "Topic")
    assert understood("1 | Mort | Death, personified; life, after")[0] == {1: {"death, personified", "life; after"}}


def test_one_tag_alone_is_given_denied_or_not_known(catalogue):
    for title in "ABCDEF":
        add(title)
    said = "1 | A | Cosy Mystery\n2 | B | yes\n3 | C | -\n4 | D | ?\n5 | E | fiction; war\n6 | F | No"
    assert understood(said, "cosy mystery")[0] == {1: {"cosy mystery"}, 2: {"cosy mystery"}, 3: [], 4: None, 6: []}
