"""A seeded library: 20,000 Zipf-distributed tags, about 8 a book, correlated by topic."""

import itertools
import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

TAGS = 20_000
TOPICS = 200
LAST_SORTING_TAG = "zodiac series"

_PLACES = """african american arctic asian baltic british celtic chinese dutch french german greek indian irish italian
japanese nordic persian polish roman russian scottish spanish turkish welsh""".split()  # noqa: SIM905
_KINDS = """ancient classic comic dark early epic family folk gothic illustrated lost medieval modern naval political
popular rural sacred urban young""".split()  # noqa: SIM905
_SUBJECTS = """art atlases ballads birds cookery crime design diaries drama essays fables fantasy fiction gardens ghosts
history horror humour law legends letters maps medicine memoirs music mystery myths novels painting plays poetry
religion romance satire science sport stories trade travel war""".split()  # noqa: SIM905
_SYLLABLES = "al bar cor den el fen gar hol is jun kel lor mar nor ol pen ros sil tor ul ver wen".split()  # noqa: SIM905
_STATUSES = ("read", "to-read", "read", "to-read", "read", "currently-reading", "did-not-finish")


def write_library(path: Path, books: int, seed: int = 1, *, described: bool = False) -> None:
    """`described` gives each book a description of 120 words and 6 subjects, and a third a series and a status."""
    random = np.random.default_rng(seed)
    names = np.array(_tag_names(random), object)
    words = np.array(["".join(parts).title() for parts in itertools.product(_SYLLABLES, repeat=3)], object)
    random.shuffle(words)
    weights = _zipf(TAGS)
    topics = [np.arange(topic, TAGS, TOPICS) for topic in range(TOPICS)]
    books_by_topic = random.multinomial(books, [weights[members].sum() for members in topics])
    # Half of a book's tags come from its topic. Topics are as likely as their tags, so the whole stays Zipf.
    own = [
        random.choice(members, (count, 7), p=weights[members] / weights[members].sum())
        for members, count in zip(topics, books_by_topic, strict=True)
    ]
    tags = np.hstack([random.permutation(np.vstack(own)), random.choice(TAGS, (books, 7), p=weights)])
    lengths = random.integers(2, 8, (books, 2)).tolist()
    titles = words[random.choice(len(words), (books, 4), p=_zipf(len(words)))]
    authors = random.integers(0, books // 5, books).tolist()
    word_shares, tag_shares = _zipf(len(words)).cumsum()[:-1], weights.cumsum()[:-1]
    with path.open("w") as file:
        for number, ((topical, general), title, author) in enumerate(zip(lengths, titles, authors, strict=True)):
            sorts_last = number % 20 == 0
            chosen = [*names[tags[number, :topical]], *names[tags[number, 7 : 7 + general]]]
            tagged = [*dict.fromkeys(chosen), *[LAST_SORTING_TAG] * sorts_last]
            book = {
                "source_id": f"generated:{number}",
                "title": f"{'Zodiac' if sorts_last else title[0]} {title[1]} of the {title[2]} {title[3]}",
                "authors": [f"{words[author % 997]} {words[author % 10_007]}"],
                "year": 1800 + author % 220,
                "rating": number % 6,
                "tags": tagged,
            }
            if described:
                book |= {
                    "description": " ".join(words[word_shares.searchsorted(random.random(120))]),
                    "subjects": names[tag_shares.searchsorted(random.random(6))].tolist(),
                    "series": "" if author % 3 else f"The {words[author % 5003]} saga",
                    "tags": tagged if number % 3 else [*tagged, _STATUSES[number % 7]],
                }
            print(json.dumps(book), file=file)


def write_second_readings(library: Path, path: Path) -> None:
    """Writes another reader's status and rating for every tenth book of a generated library."""
    with library.open() as books, path.open("w") as file:
        for number, book in enumerate(map(json.loads, itertools.islice(books, 0, None, 10))):
            reading = {"tags": [_STATUSES[number % 7]], "rating": 1 + number % 5}
            print(json.dumps({name: book[name] for name in ("source_id", "title", "authors")} | reading), file=file)


def common_words(titles: Iterable[str]) -> list[str]:
    """The capitalised words of four letters or more, the most common first."""
    return [word.lower() for word, _ in Counter(re.findall(r"\b[A-Z][a-z]{3,}\b", " ".join(titles))).most_common()]


def _zipf(count: int) -> NDArray[np.float64]:
    weights = 1 / (np.arange(count) + 2.0)
    return np.asarray(weights / weights.sum())


def _tag_names(random: np.random.Generator) -> list[str]:
    """The more common a tag, the shorter its name."""
    names: list[str] = []
    for parts in ([_SUBJECTS], [_KINDS, _SUBJECTS], [_PLACES, _SUBJECTS], [_KINDS, _PLACES, _SUBJECTS]):
        names += random.permutation([" ".join(words) for words in itertools.product(*parts)]).tolist()
    return names[:TAGS]
