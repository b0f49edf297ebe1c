"""What a search that finds nothing, or little, shows beside its own answer."""

import random
import re
import string
from html import unescape

import pytest

from library.browsing import nearest
from library.importing.files.records import Raw
from library.operations.books import retag_books
from tests.support.catalogue import add, add_many, add_numbered, all_books, link, listed_titles, titles


@pytest.fixture
def library(catalogue):
    return add_many(
        [
            Raw(title="Norwegian Wood", authors=["Haruki Murakami"], tags=["japan"]),
            Raw(title="The Idiot", authors=["Fyodor Dostoyevsky"]),
            Raw(title="Бесы", authors=["Фёдор Достоевский"]),
            Raw(title="Solaris", authors=["Stanisław Lem"], tags=["science fiction"], notes="Bought in Kraków"),
            Raw(title="Mort", authors=["Terry Pratchett"], series="Discworld"),
            Raw(title="Moby-Dick", authors=["Herman Melville"], description="A whale, admired by Dostoevsky."),
            Raw(title="While Paris Slept", notes="Kraków again", description="Kept in a lighthouse."),
            Raw(title="The Waves", authors=["Virginia Woolf"], notes="Read by a lighthouse."),
            Raw(title="Catalogue 9780441172718"),
        ]
    )


def above_the_books(page):
    part = re.search(r'id="before-books".*?>(.*?)class="books', page.text, re.DOTALL)[1]
    return " ".join(unescape(re.sub("<[^>]*>?", "", part)).split())


def near_titles(page, heading):
    block = page.text.partition(f"<h2>{heading}</h2>")[2].partition("</ul>")[0]
    return [unescape(title) for title in re.findall(r'/">([^<]*)</a>', block)]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("murakam", ["Norwegian Wood"]),
        ("tag:japan haru murak", ["Norwegian Wood"]),
        ("dostoevsky", ["The Idiot", "Moby-Dick"]),
        ("dostoevski", ["The Idiot"]),
        ("достаевский", ["Бесы"]),
        ("nrowegian wod*", ["Norwegian Wood"]),
        ("nrowegian wuod", ["Norwegian Wood"]),
        ("solaris paperback", ["Solaris"]),
        ("solaris by lem", ["Solaris"]),
        ("mort (Discworld, #4)", ["Mort"]),
        ("mort or solaris", ["Solaris", "Mort"]),
        ('author:"terry pratchet"', ["Mort"]),
        ('author:"terri pratchett"', ["Mort"]),
        ("science fiction", ["Solaris"]),
        ("tag:japn", ["Norwegian Wood"]),
        ("whale", ["Moby-Dick"]),
        ("whule", ["While Paris Slept"]),
        ("lighthouse", ["While Paris Slept", "The Waves"]),
        ("lem krakow", ["Solaris"]),
        ("description:whael", ["Moby-Dick"]),
        ("discworld", ["Mort"]),
        ("autor:melville", ["Moby-Dick"]),
        ("autor:melvil", ["Moby-Dick"]),
        ("wood tag:japan tag:read", []),
        ("murakam -tag:japan", []),
        ("solaris author:pratchett", []),
        ("solaris author:zzzzzz", []),
        ('solaris author:"?"', []),
        ("solaris lem stanislaw science fiction a b c d e author:zzzzzz", []),
        ("title:murakam", []),
        ("9780441172719", []),
        ("zzzzzz", []),
        ("yaer:soon", []),
    ],
)
def test_a_search_that_finds_nothing_lists_the_nearest_books(reader, library, typed, expected):
    page = reader.get("/", {"q": typed})
    assert listed_titles(page) == expected
    assert (">Nearest books<" in page.text, ">0 books<" in page.text) == (bool(expected), not expected)


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("the dune", "Dune"),
        ("steven king", "Carrie"),
        ("harry potter book 2", "Harry Potter and the Chamber of Secrets"),
        ("100 years of solitude", "One Hundred Years of Solitude"),
    ],
)
@pytest.mark.parametrize("has_lookalikes", [False, True])
def test_the_right_book_comes_first_even_if_a_wrong_one_matches(reader, library, typed, first, has_lookalikes):
    add("Dune Messiah", series="Dune", series_number=2)
    add("Dune", series="Dune", series_number=1)
    add("Carrie", authors=["Stephen King"])
    add("Harry Potter and the Goblet of Fire", series="Harry Potter", series_number=4, description="The fourth book.")
    add("Harry Potter and the Chamber of Secrets", series="Harry Potter", series_number=2)
    add("One Hundred Years of Solitude")
    add_many(Raw(title=f"The Tale of {name}", description="A book of 100 years.") for name in string.ascii_uppercase)
    if has_lookalikes:
        add("The Road to Dune")
        add("The King of Spain", authors=["Steven Other"])
        add("Harry Potter Boxed Set, Books 1-5")
        add("The First 100 Years")
    page = reader.get("/", {"q": typed})
    if matching := titles(typed):
        assert listed_titles(page) == matching and f">{len(matching)} book<" in page.text
    assert (near_titles(page, "Were you looking for") or listed_titles(page))[0] == first


def test_seeded_mistakes_find_their_book_and_nonsense_finds_none(reader, catalogue):
    chance = random.Random(1)

    def word():
        return "".join(chance.choice("bdfgklmnprstv") + chance.choice("aeiou") for _ in range(chance.randint(2, 4)))

    shared = [word() for _ in range(150)]
    books = [f"{' '.join(chance.sample(shared, 2))} of the {chance.choice(shared)}" for _ in range(200)]
    add_many(Raw(title=title, authors=[f"{word()} {word()}"]) for title in books)
    for title in chance.sample(books, 25):
        first, *words = title.split()
        place = chance.randrange(len(first))
        typo = first[:place] + chance.choice(["", "x", f"x{first[place]}"]) + first[place + 1 :]
        typed = " ".join([typo, *words, chance.choice(["novel", "by", word()])])
        assert listed_titles(reader.get("/", {"q": typed}))[0] == title, typed
    for _ in range(10):
        typed = " ".join("".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(2))
        assert listed_titles(reader.get("/", {"q": f"the {typed}"})) == [], typed


@pytest.mark.parametrize(
    ("title", "typed"),
    [
        ("Spiderman", "spider man"),
        ("Spiderman Returns", "the spider man returns"),
        ("Spiderman Returns", 'title:"spider man returns"'),
        ("Spider Man", "spiderman"),
        ("Fahrenheit 451", "title:fahrenheit451"),
        ("Lavinia", "ursula leguin"),
        ("Lavinia", 'author:"ursula leguin"'),
        ("Lavinia", "scifi"),
        ("채식주의자", "채주식의자"),
    ],
)
def test_a_space_too_many_or_too_few_is_forgiven(reader, catalogue, title, typed):
    add("Spider Mania")
    add(f"The {title}", "sci fi", authors=["Ursula K. Le Guin"])
    assert listed_titles(reader.get("/", {"q": typed}))[0] == f"The {title}"


def test_a_word_may_name_a_tag_without_its_accents(reader, catalogue):
    add("Lavinia Again")
    add("Lavinia Returns", "café")
    assert listed_titles(reader.get("/", {"q": "cafe lavin"}))[0] == "Lavinia Returns"


def test_a_typo_that_makes_another_books_word_is_forgiven_too(reader, library):
    add("Good Omens")
    assert listed_titles(reader.get("/", {"q": "norwegian good"}))[0] == "Norwegian Wood"
    assert listed_titles(reader.get("/", {"q": "norwegan good"}))[0] == "Norwegian Wood"


def test_the_work_is_bounded_however_long_the_search(reader, catalogue, monkeypatch):
    add_numbered(nearest.MOST_COMPARED + 50)
    asked, ask, compared, load = [], nearest.books_with_any, [], nearest._names_of
    monkeypatch.setattr(nearest, "books_with_any", lambda words, *rest: asked.append(len(words)) or ask(words, *rest))
    monkeypatch.setattr(nearest, "_names_of", lambda books, typed: compared.extend(books) or load(books, typed))
    words = ["book", "채식주의자", "x" * 500, *(letter * 24 for letter in string.ascii_lowercase)]
    assert reader.get("/", {"q": " ".join(words)}).status_code == 200
    assert len(asked) <= 5 * nearest.MOST_WORDS and max(asked) < 1500
    assert len(compared) == nearest.MOST_COMPARED


def test_a_rare_spelling_is_offered_the_usual_one(reader, catalogue):
    add_many(Raw(title=f"Novel {number}", authors=["Fyodor Dostoyevsky"]) for number in range(2))
    add("Dostoevsky")
    page = reader.get("/", {"q": "dostoevsky"})
    assert listed_titles(page) == ["Dostoevsky"]
    assert near_titles(page, "Close to your search") == ["Novel 0", "Novel 1"]


def test_words_that_only_start_the_same_are_offered(reader, catalogue):
    add("Neuro", "old")
    add("Neuromancer", "old")
    add("Neurology")
    page = reader.get("/", {"q": "tag:old neuro"})
    assert listed_titles(page) == ["Neuro"]
    assert near_titles(page, "Close to your search") == ["Neuromancer"]
    assert 'class="nearest"' not in reader.get("/", {"q": "neuromancer"}).text


def test_the_respelled_search_finds_as_many_books_as_it_says(reader, library):
    add("After Dark", "japan", authors=["Haruki Murakami"])
    add("Piercing", authors=["Ryu Murakami"])
    page = reader.get("/", {"q": "tag:japan murakmi novel"})
    assert above_the_books(page).endswith("Try tag:japan murakami, which finds 2 books.")
    assert listed_titles(reader.get(link(page, ">tag:japan murakami<"))) == ["After Dark", "Norwegian Wood"]


def test_nothing_acts_on_the_nearest_books(editor, library):
    page = editor.get("/", {"q": "murakam"})
    assert listed_titles(page) == ["Norwegian Wood"]
    assert "/random/?q=" not in page.text
    assert "No book matches" in editor.get("/bulk/", {"q": "murakam"}).text
    assert "Nothing to pick from" in editor.get("/random/", {"q": "murakam"}).text
    assert all_books("murakam") == []


def test_notes_and_private_tags_bring_no_book_near_for_others(client, reader, editor, library, settings):
    settings.PUBLIC_READING = True
    retag_books(reader.account, [book["id"] for book in all_books("mort")], ["my:secret santa"])
    assert listed_titles(reader.get("/", {"q": "santa"})) == ["Mort"]
    assert listed_titles(editor.get("/", {"q": "santa"})) == listed_titles(client.get("/", {"q": "santa"})) == []
    assert "secret" not in editor.get("/", {"q": "my:santa"}).text
    assert listed_titles(editor.get("/", {"q": "krakow"})) == ["Solaris", "While Paris Slept"]
    assert listed_titles(client.get("/", {"q": "krakow"})) == []


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("autor:x", "Did you mean author:x?"),
        ('writer:"stanisław lem"', 'Did you mean author:"stanisław lem"?'),
        ('autor:="Herman Melville" yaer:1851', 'Did you mean author:="Herman Melville" year:1851?'),
        ("mort -genre:japan", "Did you mean mort -tag:japan?"),
        ("desc:whale", "Did you mean description:whale?"),
        ("colour:red", "The fields are tag, title, author"),
    ],
)
def test_a_mistyped_field_gets_a_hint(reader, library, typed, hint):
    assert hint in above_the_books(reader.get("/", {"q": typed}))


@pytest.mark.parametrize(
    "typed", ["genre:fantasy", "Re:Zero", "Re:Zero nothing", "Autor: a life", '"autor:x y"', "10:04"]
)
def test_text_with_a_colon_gets_no_hint(reader, catalogue, typed):
    add("Re:Zero", "genre:fantasy")
    assert "no field" not in reader.get("/", {"q": typed}).text
