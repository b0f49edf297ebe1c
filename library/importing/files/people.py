"""The people in a cell of authors."""

import re
from functools import lru_cache

from library.fields.parsing import NOTHING

_BETWEEN_PEOPLE = re.compile(r"[;；|、\n]|\s[&/]\s")
# As Kindle writes them: "Pratchett, Terry:Gaiman, Neil:". In "Editor: Ann Lee" a colon parts nobody.
_WITH_COLONS = re.compile(r"(?:[^:]++:)++|[^:,]++,[^:]++(?::[^:,]++,[^:]++)++")
_AND = re.compile(r",? (?:and|und|och|og|и|et(?! al\b)|[ey](?! de| la)) ")
# What follows a comma and is still the same person: "Jr.", "1812-1870", "ed.".
_AFTERTHOUGHT = (
    r"(?:[JS]n?r|II|III|IV|Ph\.? ?D|M\.?D|Esq|Inc|Ltd|LLC|Sir|Dame|Saint|et al|[Ee]ds?|[Ee]ditors?|[Tt]rans(?:lator)?"
    r"|[Ii]llustrator|author|Mrs|Dr|Rev|Lord|Lady|[Bb]aron(?:ess)?|Count(?:ess)?)\.? *(?:,|$)"
    r"|(?:ca?\. |b\. |d\. |active |approximately )?\d|\("
)
_COMMA = re.compile(rf"[,，،](?! *(?:{_AFTERTHOUGHT}))")
_SUFFIX = re.compile(r"(?:[JS]n?r|II|III|IV|Inc|Ltd|LLC|Ph\.? ?D|Esq|et al|[Ee]ditors?|eds?)\.?")
_LETTERS = re.compile(r"[A-Z][a-z]{0,4}\.?[A-Z][A-Za-z.-]{0,8}")
_ASIDE = re.compile(r"\([^()]*\)|,.*")
# With a capital, some are given names: Al Gore. library.fields.filing lists other words, those that affect sorting.
_PARTICLE = re.compile(r"al|bin|el|(?i:d[aeiou]|de[lnr]|della|dos|l[ae]|saint|st\.?|te[nr]|v[ao]n)")
_INITIALS = re.compile(r"(?:\w\.-?)*\w\.?")
_IN_AN_ORGANISATION = re.compile(r" (?:of|for|on|the) |\b(?:Company|Co\.|Sons)(?!\w)")
# These are written with no space, and a surname or a given name alone has one or two characters.
_EAST_ASIAN_NAME = re.compile(r"[\u4e00-\u9fff가-힣]{3,}")


def split(cell: str) -> list[str]:
    """Splits a cell into people, each spelled as it was.

    Terry Pratchett, Neil Gaiman    -> two
    Le Guin, Ursula K.              -> one
    Pratchett, Terry, Gaiman, Neil  -> two
    Nora Vale, PhD, RD              -> one
    """
    if ":" in cell and _WITH_COLONS.fullmatch(cell.strip()):
        cell = cell.replace(":", ";")
    parts = (part for listed in _BETWEEN_PEOPLE.split(cell) for part in _split_at_and(listed.strip(" ,")))
    names = (name.strip() for part in parts for name in _split_at_commas(part))
    return [name for name in names if name.lower() not in NOTHING]


def split_where_sure(name: str) -> list[str]:
    """Splits what was given as one person, but only if it is plainly several.

    Terry Pratchett, Neil Gaiman    -> two, since Terry is a known given name
    García Márquez, Gabriel José    -> one
    """
    if ("," not in name and ";" not in name) or "&" in name or _IN_AN_ORGANISATION.search(name):
        return [name]
    found = split(name)
    may_be_surname_first = len(found) == 2 and ";" not in name and found[0] == name.partition(",")[0].strip()
    if may_be_surname_first and not _starts_with_a_given_name(found[0]):
        return [name]
    are_whole = all(each[0].isupper() and ("," in each or len(_words(each)) > 1) for each in found)
    return found if len(found) > 1 and (are_whole or ";" in name) else [name]


def split_at_every_comma(cell: str) -> list[str]:
    """Splits the list of an app that never writes the surname first: "Homer, Emily Wilson, Nora Vale, PhD" is three."""
    return _with_suffixes(cell.split(","))


def first_name_first(name: str) -> str:
    """Turns "King, Martin Luther, Jr." round. "Martin Luther King, Jr." and "Little, Brown and Company" stay."""
    if "," not in name:
        return name
    surname, *rest = (piece.strip() for piece in name.split(","))
    given = next((piece for piece in rest if piece and not _is_suffix(piece, surname)), "")
    if not given or _IN_AN_ORGANISATION.search(name):
        return name.strip(" ,")
    rest.remove(given)
    return " ".join(filter(None, [given, surname, *rest]))


def with_first_names(surnames_cell: str, first_names_cell: str) -> list[str]:
    """Puts together the people whose names are spread over two columns."""
    if not first_names_cell.strip():
        return split(surnames_cell)
    surnames, first_names = (_BETWEEN_PEOPLE.split(_AND.sub(";", cell)) for cell in (surnames_cell, first_names_cell))
    if len(first_names) != len(surnames):  # "Jacob & Wilhelm" and "Grimm"
        return [f"{first_names_cell} {surnames_cell}"]
    return [f"{first.strip()} {last.strip()}".strip() for first, last in zip(first_names, surnames, strict=True)]


def turned_round(name: str) -> str:
    """Turns "Le Guin Ursula K." into "Ursula K. Le Guin". "Poe Edgar Allan" stays, since its surname cannot be told."""
    words = name.split()
    plain = [place for place, word in enumerate(words) if not (_PARTICLE.fullmatch(word) or _INITIALS.fullmatch(word))]
    if len(plain) not in (1, 2) or "," in name:
        return name
    return " ".join(words[plain[0] + 1 :] + words[: plain[0] + 1])


def _split_at_and(names: str) -> list[str]:
    """Splits at "and" between full names: not in "Simon and Schuster" or "Department of Health and Human Services"."""
    parts = _AND.split(names)
    are_people = all("," in part or len(part.split()) > 1 for part in parts) and not _IN_AN_ORGANISATION.search(names)
    return parts if are_people else [names]


def _split_at_commas(names: str) -> list[str]:
    pieces = _with_suffixes(_COMMA.split(names))
    pairs = list(zip(pieces[::2], pieces[1::2], strict=False))
    if len(pieces) % 2 == 0 and all(_is_surname_first(*pair) for pair in pairs):
        return [", ".join(pair) for pair in pairs]
    if _IN_AN_ORGANISATION.search(names) and not all(" " in piece and not _AND.search(piece) for piece in pieces):
        return [names]
    people: list[str] = []
    for piece in pieces:
        # In a list that is spelled both ways, only initials prove that a piece is not a whole name.
        if people and "," not in people[-1] and _are_its_initials(_words(people[-1]), _words(piece)):
            people[-1] += f", {piece}"
        else:
            people.append(piece)
    return people


def _with_suffixes(pieces: list[str]) -> list[str]:
    """Gives each "Jr." or "PhD" back to the name before it."""
    names: list[list[str]] = []
    for piece in filter(None, map(str.strip, pieces)):
        if names and _is_suffix(piece, names[-1][0]):
            names[-1].append(piece)
        else:
            names.append([piece])
    return [", ".join(name) for name in names]


def _is_suffix(piece: str, name: str) -> bool:
    """Whether what follows a name's comma is no name. After a bare surname, as in "Smith, MD", it is initials."""
    bare = _ASIDE.sub("", piece).strip() if "(" in piece or "," in piece else piece
    if _SUFFIX.fullmatch(bare):
        return True
    if not _LETTERS.match(bare) or len(_words(name[:200])) < 2:
        return False
    return all(_LETTERS.fullmatch(word) and _is_a_degree(word) for word in bare.split())


@lru_cache(maxsize=1024)
def _is_a_degree(letters: str) -> bool:
    from nameparser import Lexicon, ReadingKind

    return any(each.kind == ReadingKind.CREDENTIAL for each in Lexicon.default().readings_of(letters.replace(".", "")))


def _starts_with_a_given_name(name: str) -> bool:
    """Whether its first word is an initial, or among nameparser's given names: those that have or are a short form."""
    from nameparser import Lexicon

    first = name.split()[0]
    return _ends_with_an_initial([first]) or any(
        each.category == "familiar" for each in Lexicon.default().readings_of(first)
    )


def _is_surname_first(before: str, after: str) -> bool:
    """Whether the two sides of a comma are one person, because either is less than a whole name."""
    if _EAST_ASIAN_NAME.fullmatch(before) and len(after) > 1:
        return False
    surname, given = _words(before), _words(after)
    return len(surname) < 2 or len(given) < 2 or _are_its_initials(surname, given)


def _words(name: str) -> list[str]:
    """The words of a name, without a particle at either end, as in "Le Guin" and "Johann Wolfgang von"."""
    words = _ASIDE.sub("", name).split()
    if words and _PARTICLE.fullmatch(words[-1]):
        return words[:1]
    while len(words) > 1 and _PARTICLE.fullmatch(words[0]):
        del words[0]
    return words


def _are_its_initials(surname: list[str], given: list[str]) -> bool:
    """Whether initials end the second side only: "Le Guin, Ursula K." is one person, and "Ilf I., Petrov E." two."""
    return _ends_with_an_initial(given) and not _ends_with_an_initial(surname)


def _ends_with_an_initial(words: list[str]) -> bool:
    return bool(words and _INITIALS.fullmatch(words[-1]) and words[-1].endswith("."))
