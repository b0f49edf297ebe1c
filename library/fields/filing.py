"""Where a title or a name stands in the alphabet, as a library would file it."""

import re
from functools import lru_cache

from library import text

# What a book's language may be called -> its articles.
_ARTICLES = {
    "french francais fr fra fre": "le la les l' un une",
    "german deutsch de deu ger": "der die das ein eine",
    "spanish espanol castellano es spa": "el la los las un una",
    "italian italiano it ita": "il lo la i gli le l' un una un'",
    "portuguese portugues pt por": "o a os as um uma",
    "dutch nederlands nl nld dut": "de het een 't",
    "catalan catala ca cat": "el la els les l' un una",
    "swedish svenska sv swe danish dansk da dan norwegian norsk no nb nor nob": "den det de en ett et",
    "hungarian magyar hu hun": "a az egy",
    "esperanto eo epo": "la",
}
# Not in "A Is for Alibi", "A to Z", "A & P", "A la carte" or "An die Freude".
_ENGLISH = r"the |a (?!(?:is|to|la|b|&) |l')|an (?!(?:die|der|den|das) )"

_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|, (?:active |approximately |[a-z]{1,2}\. ?|-)?\d.*")
_ROLE = re.compile(
    r"[ ,](?:et\.? al|and others|& others|eds?\.|editors?|trans\.|translator|illustrator|Inc|Ltd|LLC)\.?(?=,|$)"
)
_SUFFIX = re.compile(
    r"(?i:[js]n?r|ph\.?d|psy\.?d|ed\.d|esq|iii?|iv)\.?|fils|père|[IVX]{2,}"
    r"|(?:M\.?D|D\.?D\.?S|D\.?V\.?M|R\.?[DN]|M\.?B\.?A|M\.?P\.?H|M\.?S\.?W|L\.?C\.?S\.?W|[MOC]BE|FRS|CPA|S\.?J)\.?"
    r"|(?:M\.[AS]|[DJ]\.D|D\.O|LL\.D)\."
)
_TITLES = {"Sir", "Dame", "Dr", "Dr.", "Prof.", "Rev."}
_INITIALS = re.compile(r"(?:\w\.-?)+")
# These begin a surname however they are written: John le Carré, Daphne du Maurier.
_PREFIXES = {"le", "la", "du", "des", "st", "st.", "saint", "mac", "mc", "ó"}
# These do with a capital, as in Gus Van Sant. Without one they go last: Gogh, Vincent van.
_PARTICLES = {"da", "de", "del", "della", "den", "der", "di", "dos", "ten", "ter", "van", "von", "zu"}
_ALSO_GIVEN_NAMES = {"van", "von", "del", "della", "di", "des", "mac"}
# Augustine of Hippo, organisations, and Chinese, Japanese and Korean names.
_IN_ORDER = re.compile(
    r" (?:of|for|the) |^United |^[\u3400-\u9fff가-힣]+ [\u3040-\u9fff가-힣]+$| (?:Agency|Association|Co|Commission"
    r"|Committee|Company|Corporation|Council|Foundation|Institute|Library|Museum|Office|Project|Society|University)\b"
)


def without_article(title: str, language: str = "") -> str:
    """Drops a leading article of English or of the book's language. So "Die Hard" keeps its "Die" unless in German."""
    return _leading_article(language).sub("", title.replace("’", "'"), count=1)


def each_filing(title: str) -> set[str]:
    """Gives all that `without_article` can make of a title whose language is not known."""
    return {without_article(title, names) for names in ("", *_ARTICLES)}


def surname_first(name: str) -> str:
    """Turns a name round, without degrees, roles and years: "Dr. Atul Gawande M.D. (Editor)" gives "Gawande Atul"."""
    bare = _ROLE.sub("", " ".join(_ASIDE.sub(" ", name).split())).replace("Ph. D", "Ph.D")
    words = bare.replace(",", ", ").split()
    while len(words) > 2 and _SUFFIX.fullmatch(words[-1].rstrip(",")):
        words.pop()
    bare = " ".join(words).rstrip(", ")
    if "," in bare:
        words = bare.split()
        start = next((place for place, word in enumerate(words) if word not in _PARTICLES), 0)
    elif len(words := bare.split()) < 2 or _IN_ORDER.search(bare):
        return without_article(bare) or name
    else:
        words = words[1:] if len(words) > 2 and words[0] in _TITLES else words
        start = _start_of_surname(words)
    return " ".join(words[start:] + words[:start])


def _start_of_surname(words: list[str]) -> int:
    if _INITIALS.fullmatch(words[-1]) or _SUFFIX.fullmatch(words[-1]):  # Tolkien J.R.R., Henry VIII
        return 0
    start = len(words) - 1
    for place in reversed(range(1 if words[0].lower() in _ALSO_GIVEN_NAMES else 0, start)):
        word = words[place]
        if word.lower() in _PREFIXES or (word.lower() in _PARTICLES and not word.islower()):
            start = place
        elif word not in _PARTICLES:  # The "der" of "Van der Post" parts nothing.
            break
    return start


@lru_cache(maxsize=256)
def _leading_article(language: str) -> re.Pattern[str]:
    named = next(iter(text.words(language)), "")
    own = next((articles.split() for names, articles in _ARTICLES.items() if named in names.split()), [])
    choices = [_ENGLISH, *(article if article.endswith("'") else f"{article} " for article in own)]
    return re.compile(rf"^\W*?(?:{'|'.join(choices)})(?=\W*\w)", re.IGNORECASE)
