"""A search finds a book however its words are punctuated, accented or cut short."""

from random import Random

import pytest

from library.journal.matcher import Matcher
from library.journal.reads import read
from library.journal.vocabulary import vocabulary_at
from library.models import Book
from library.query.parser import parse
from library.query.tree import Exactly, Words
from library.search import words
from library.search.matching import matching
from library.text import phrases
from tests.support.catalogue import add, titles

pytestmark = pytest.mark.usefixtures("catalogue")


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("neuroman*", True),
        ("neuromancer*", True),
        ("neuroman", False),
        ("romancer*", False),
        ("author:gibs*", True),
        ("title:gibs*", False),
        ('author:"gibson will*"', True),
        ('description:"dead chan*"', True),
        ('description:"dea channel*"', False),
        ("review:grip*", True),
        ('review:"a grip*"', True),
        ("review:grip", False),
        ("-neuro*", False),
    ],
)
def test_a_star_finds_words_that_start_so(editor, typed, found):
    add("Neuromancer", authors=["William Gibson"], description="A dead channel.", review="A gripping read")
    assert titles(typed) == ["Neuromancer"] * found


def test_a_star_may_follow_the_quotes():
    add("The Left Hand of Darkness")
    assert titles('"left ha"*') == titles("title:“left ha”*") == ["The Left Hand of Darkness"]
    assert (titles('"left ha"'), str(parse('"left ha"* neuro*'))) == ([], '"left ha*" neuro*')


# A text, what finds it, and what does not.
SPELLINGS = [
    ("Ender's Game", ["enders game", "ender's", "ender", '"enders game"', "ender’s", "ender´s", "enders*"], ["end"]),
    ("Enders Game", ["ender's game", '"ender\'s game"'], ["ender"]),
    ("L’Étranger", ["l'étranger", "etranger", "letranger"], ["let"]),
    ("O'Brien's Luck", ["obrien", "o'brien", "obriens", "brien", '"obriens luck"'], []),
    ("Obrien", ["O'Brien"], ["brien"]),
    ("Мʼята і полин", ["м'ята", "м’ята", "мʼята", "мята"], []),
    ("Hawaiʻi", ["hawaii", "hawai'i"], []),
    ("J.R.R. Tolkien", ["JRR Tolkien", "J. R. R. Tolkien", "J R R", '"jrr tolkien"'], ["jr"]),
    ("J. R. R. Tolkien", ["JRR Tolkien", "J.R.R. Tolkien", "J.R.R.Tolkien"], ["rr"]),
    ("JRR Tolkien", ["J.R.R. Tolkien", "J. R. R. Tolkien", '"J. R. R. Tolkien"'], ["j"]),
    ("U.S.A.", ["usa", "u.s.a", "U. S. A."], ["us"]),
    ("Made in USA", ["U.S.A."], []),
    ("Spider-Man: Blue", ["spiderman", "spider man", "spider-man", '"spiderman blue"', "spiderm*"], ["manblue"]),
    ("Spiderman", ["spider-man"], ["spider"]),
    ("Spider Man", ["spider-man"], []),
    ("Spider‑Man's Tangled Web", ["spiderman", "spidermans", "spider-man"], []),
    ("토지1", ["토지", "토지 1", "토지1"], ["토지2"]),
    ("82년생 김지영", ["년생", "82", "82년생", '"82 년생"'], ["8"]),
    ("Java의 정석", ["java", "java의 정석"], []),
    ("בית־הספר", ["הספר", "בית הספר", "בית-הספר", "בית־הספר"], ["ספר"]),
    ("Catch-22", ["catch22", "catch 22"], []),
    ("War, 1914-18", ["1914-18", "1914"], ["191418"]),
    ("The Rapist—A Life", [], ["therapist", "rapista"]),
    ("Node.js", ["nodejs", "node"], []),
    ("Strange & Mr Norrell", ["strange and mr norrell", '"strange and mr"', '"strange & mr"', '"strange mr"'], []),
    ("Pride and Prejudice", ["pride & prejudice", '"pride & prejudice"', "PRIDE AND PREJUDICE"], ['"pride prejudice"']),
    ("C# in Depth", ["C#", "c♯", '"c# in"'], ["C", "C++"]),
    ("Effective C++11", ["c++", "c++11"], ["C", "C#"]),
    ("Vitamin C", ["c"], ["C#", "C++"]),
    ("Notepad++", ["notepad", "notepad++"], []),
    ("소년이 온다", ["소년", "소년이", "소년은", '"소년 온다"'], ["소", "년"]),
    ("소년", ["소년이"], []),
    ("눈의 나이", ["눈"], ["나"]),
    ("정", [], ["정의"]),
    ("کلیدر", ["كليدر", "کلیـــدر"], []),
    ("مكتبة ١٩٨٤", ["مکتبه", "1984", "۱۹۸۴"], []),
    ("دولت\u200cآبادی", ["دولتآبادی", "دولت آبادی", "دولت\u200cآبادي"], []),
    ("ハリー・ポッターと賢者の石", ["ハリーポッター", "ハリー･ポッター", "ハリー ポッター"], []),
    ("ハリーポッター", ["ハリー・ポッター"], []),
    ("Die un\xadend\xadliche Ge\u2060schichte", ["unendliche", "geschichte"], ["end"]),
    ("Unendlich", ["un\xadendlich", "\u200eunend\u200dlich"], []),
]


@pytest.mark.parametrize(("title", "finding", "missing"), SPELLINGS, ids=[row[0] for row in SPELLINGS])
def test_a_title_is_found_however_it_is_typed(title, finding, missing):
    add(title)
    add("Middlemarch")
    assert {typed: titles(typed) for typed in finding + missing} == {
        typed: [title] * (typed in finding) for typed in finding + missing
    }


@pytest.mark.parametrize("field", ["description", "review"])
def test_a_long_text_is_found_however_it_is_typed(editor, field):
    filler = "and so on " * phrases.LONGEST_REPEATED
    add("Essays", **{field: f"Ender's Game {filler} then came J. R. R. Tolkien & friends, {filler} a Spider-Man"})
    for typed in ("enders game", "came jrr tolkien and friends", "on a spiderman", "spider man"):
        assert titles(f'{field}:"{typed}"') == ["Essays"]
    assert titles(f'{field}:"game then"') == []


def test_the_longest_text_is_found_by_its_last_word():
    add("Lexicon", description=" ".join(f"я{number}" for number in range(100_000, 230_000)))
    assert (titles("description:я229999"), titles("description:я22999*")) == (["Lexicon"], ["Lexicon"])
    assert titles("description:я230000") == []


def test_initials_find_an_author_however_they_are_spaced():
    names = ["J.R.R. Tolkien", "J. R. R. Tolkien", "JRR Tolkien", "J R R Tolkien", "Tolkien, J. R. R. (John Ronald)"]
    for name in [*names, "Christopher Tolkien"]:
        add(f"Book {len(titles())}", authors=[name])
    for typed in ("JRR Tolkien", "J.R.R. Tolkien", "author:J. R. R. Tolkien", 'author:"jrr tolkien"'):
        assert len(titles(typed)) == len(names)
    assert len(titles('author:="JRR Tolkien"')) == 1


def test_initials_that_are_terms_of_their_own_stay_so_when_printed():
    assert parse(str(parse("J. AND R."))) == parse("J. AND R.") != parse("J. R.")


def test_a_phrase_stays_within_one_item_of_a_list():
    add("Pragmatism", authors=["Ann Example", "James, William"], subjects=["Fiction -- Science"])
    add("Scottish Tales", authors=["Barrie, James", "William Aytoun"], subjects=["Science", "Fiction"])
    for typed in ('author:"william james"', '"james william"', 'author:"james will*"', 'subject:"science fiction"'):
        assert titles(typed) == ["Pragmatism"]
    assert titles("william james") == ["Pragmatism", "Scottish Tales"]


def test_the_longest_name_is_found_in_any_order():
    name = "".join(chr(0x4E00 + number) for number in range(1000))
    add("Names", authors=[name])
    assert titles(name[::-1]) == ["Names"]


def test_a_bare_word_finds_a_tag_whatever_its_accents():
    add("Alcools", "poésie")
    add("Zone", "poesie")
    add("Beş Şehir", "İnceleme", "❤️")
    assert titles("poesie") == titles("POÉSIE") == ["Alcools", "Zone"]
    assert (titles("tag:poesie"), titles("title:poesie"), titles("poes")) == (["Zone"], [], [])
    assert titles("tag:inceleme") == titles("tag:❤") == titles("❤") == ["Beş Şehir"]


def test_a_symbol_counts_in_a_tag_and_in_a_title():
    add("Pro Objects", "C#")
    add("Vitamin C")
    add("C# in Depth")
    assert titles("C#") == ["C# in Depth", "Pro Objects"]


@pytest.mark.parametrize("most_repeats", [0, 1000], ids=["checked in Python", "from the index"])
def test_rules_reviews_and_exact_values_agree_with_the_index(editor, monkeypatch, most_repeats):
    monkeypatch.setattr(words, "MOST_REPEATS", most_repeats)
    random = Random(15)
    pieces = ["a", "b", "ab", "é", "s", "and", "c#", "c++", "1", "소년", "소년이", "石"]
    joints = [" ", " ", "-", "'", ".", ". ", " & ", "\xad", "・", " | "]

    def written(most):
        return random.choice(pieces) + "".join(
            random.choice(joints) + random.choice(pieces) for _ in range(random.randrange(most))
        )

    for _ in range(40):
        title = written(5)
        add(title, written(1), authors=[written(3), written(3)], description=written(400), review=title)
    books = list(Book.objects.all())
    matcher = read(lambda snapshot: Matcher(snapshot.identities_on(b.id for b in books), {}, vocabulary_at(snapshot)))

    def searched(query):
        return set(read(lambda snapshot: matching(snapshot, query)).ids.tolist())

    sizes = set()
    for _ in range(100):
        typed = written(3) + random.choice(["", "", "*"])
        for term in (Words(typed, field) for field in (None, "title", "author", "description")):
            assert searched(term) == matcher.books(term), term
            sizes.add(len(searched(term)))
        assert searched(Words(typed, "review")) == searched(Words(typed, "title")), typed
    assert len(sizes) > 10
    for book in books:
        for term in (Exactly("title", book.title), Exactly("author", book.authors[-1])):
            assert book.id in searched(term) == matcher.books(term), term
