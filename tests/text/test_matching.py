import random
from itertools import combinations

import pytest

from library import text
from library.text.matching import Strictness, name_key, same_people, same_person, same_title

EXACT, SAFE, LIKELY, POSSIBLE = Strictness


def assert_same_from(strictest, same, one, other):
    expected = [bool(strictest) and degree >= strictest for degree in Strictness]
    assert [same(one, other, degree) for degree in Strictness] == expected
    assert [same(other, one, degree) for degree in Strictness] == expected


@pytest.mark.parametrize(
    ("one", "other", "strictest"),
    [
        ("Frank Herbert", "Herbert, Frank", EXACT),
        ("Ursula K. Le Guin", "LE GUIN, Ursula K", EXACT),
        ("J.R.R. Tolkien", "JRR Tolkien", EXACT),
        ("Émile Zola", "emile zola", EXACT),
        ("Ed McBain", "mcbain, ed", EXACT),
        ("Martin Luther King Jr.", "King, Jr., Martin Luther", EXACT),
        ("村上 春樹", "村上春樹", EXACT),
        ("Anonymous", "anonymous", EXACT),
        ("Ursula K. Le Guin", "Ursula Le Guin", SAFE),
        ("Frank Herbert", "Herbert, Frank, 1920-1986", SAFE),
        ("Ursula K. Le Guin", "U. Le Guin", LIKELY),
        ("J. Smith", "John Smith", LIKELY),
        ("Smith, J. (John)", "Smith, J. (Jane)", LIKELY),
        ("John Adams", "John Quincy Adams", LIKELY),
        ("Alexandre Dumas", "Alexandre Dumas fils", LIKELY),
        ("Ursula K. Le Guin", "Guin", POSSIBLE),
        ("Herbert Frank", "Frank Herbert", POSSIBLE),
        ("Alexandre Dumas (père)", "Dumas, Alexandre, fils", None),
        ("Dumas, Alexandre, 1802-1870", "Dumas, Alexandre, 1824-1895", None),
        ("George W. Bush", "George H. W. Bush", None),
        ("John Smith", "Jane Smith", None),
        ("王小明", "王明", None),
        ("Anonymous", "Various", None),
    ],
)
def test_people(one, other, strictest):
    assert_same_from(strictest, same_person, one, other)


@pytest.mark.parametrize(
    ("one", "other", "strictest"),
    [
        ("The Dispossessed", "the  dispossessed", EXACT),
        ("The Dispossessed", "Dispossessed: A Novel (Hainish Cycle, #6)", LIKELY),
        ("The Dispossessed", "The Dispossessed: Anarres", POSSIBLE),
        ("Dune", "Dune Messiah", None),
        ("Works, Vol. 1", "Works, Vol. 2", None),
        ("Saga (Saga, #1)", "Saga (Saga, #2)", None),
        ("???", "!!!", None),
    ],
)
def test_titles(one, other, strictest):
    assert_same_from(strictest, same_title, one, other)


def test_names_that_an_import_would_join_have_one_key():
    chance = random.Random(0)

    def name():
        given = chance.choice(["Ann", "A.", "Ed"]) + chance.choice(["", " K.", " K", " J.K.", " Kay"])
        family, last = chance.choice(["Li", "Le Guin", "LeGuin", "O’Day"]), chance.choice(["", ", Jr.", " (1950)"])
        return chance.choice([str, str.upper])(chance.choice([f"{given} {family}{last}", f"{family}, {given}{last}"]))

    same = [pair for pair in combinations([[name()] for _ in range(200)], 2) if same_people(*pair, SAFE)]
    assert len(same) > 200
    assert [pair for pair in same if name_key("Poems", pair[0]) != name_key("POEMS ", pair[1])] == []


@pytest.mark.parametrize(
    ("fold", "written", "folded"),
    [
        (text.caseless, " Émile  ZOLA", "émile zola"),
        (text.compact, "L’Œuvre – I", "l'œuvre-i"),
        (text.plain, "L’Œuvre", "l'oeuvre"),
        (text.folded, "Qurʾān ٢", "qur'an 2"),
        (text.sign_in_name, "ışık", "işik"),
    ],
)
def test_the_examples_of_folding_are_true(fold, written, folded):
    assert fold(written) == folded
