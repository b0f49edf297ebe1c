"""The library's own words and tags that are spelled like a given one.

No list of words is kept. The index is asked for a few books that have some word a slip away, or one that starts the
same, and their words are compared with the given one.
"""

from rapidfuzz import process
from rapidfuzz.distance import OSA

from library import text
from library.index.snapshot import Snapshot
from library.query.tree import Words
from library.search.completion import complete_tag
from library.search.samples import some_with, some_with_any, starting_so, words_of

BOOKS_PER_LOOKUP = 200
COMMON_TAGS = 1000
SHORTEST, LONGEST = 4, 24


def spelled_like(snapshot: Snapshot, word: str, field: str | None, most_slips: int = 2) -> list[str]:
    """Gives up to three other words of the field, the nearest and then the most frequent first."""
    if not SHORTEST <= len(word) <= LONGEST or not word.isalpha():
        return []
    fields, slips = Words(word, field).fields, min(most_slips, _slips_allowed(word))
    books = some_with_any(_one_slip_from(word), fields, BOOKS_PER_LOOKUP)
    if slips > 1:
        for start in (word[:6], word[:4]):
            if prefix := starting_so(snapshot, Words(start, field)):
                books += some_with(prefix, BOOKS_PER_LOOKUP)
    others = [other for other, _ in words_of(books, fields).most_common() if other != word]
    near = process.extract(word, others, scorer=OSA.distance, score_cutoff=slips, limit=3)
    return [other for other, _, _ in near]


def tags_like(snapshot: Snapshot, typed: str) -> list[str]:
    """Gives the tags with a word that starts with the text, and then the common tags that are spelled like it."""
    start = f" {text.plain(typed)}"
    starting = [tag for tag, _ in complete_tag(snapshot, typed, 5) if start in f" {text.plain(tag)}"]
    common = [tag for tag, _ in snapshot.list_tags("count", "", 0, COMMON_TAGS)[1]]
    near = process.extract(typed, common, scorer=OSA.distance, processor=text.plain, score_cutoff=_slips_allowed(typed))
    return starting + [tag for tag, _, _ in near]


def _slips_allowed(word: str) -> int:
    return 0 if len(word) < SHORTEST else 1 if len(word) < 8 else 2


def _one_slip_from(word: str) -> list[str]:
    """Gives every word with one letter dropped, added or changed, or with two neighbours swapped."""
    block = ord(word[0]) & ~0x7F  # Unicode keeps an alphabet's letters together.
    letters = [each for each in map(chr, range(block, block + 0x80)) if each.isalpha() and text.words(each) == [each]]
    if len(letters) == 0x80:  # These are a few of Korean's thousands of syllables.
        letters = []
    found = set()
    for place in range(len(word) + 1):
        before, after = word[:place], word[place:]
        found |= {before + after[1:], before + after[1:2] + after[:1] + after[2:]}
        found |= {before + letter + rest for letter in letters for rest in (after, after[1:])}
    return sorted(found - {word})
