"""Corrects the query language's own names: a field, group, tag or operator that does not exist, as in `autor:x`."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from library.fields import SEARCHED
from library.index.snapshot import Snapshot
from library.journal.vocabulary import vocabulary_at
from library.query import tree
from library.query.parser import QueryError, parse
from library.query.refining import clauses
from library.query.tree import And, InGroup, Query, Tag, Words
from library.search.matching import matching, matching_each
from library.search.tag_lists import complete_tag
from library.text.tags import STATUSES, identity, unaccented

COMMON_TAGS = 500
# A name and a colon that start a term, or else a quoted text, which is passed over.
_LIKE_A_FIELD = re.compile(r'"(?:\\.|[^"\\])*"|“[^”"]*[”"]|(?<![^\s(-])([^\W\d_]{2,20}):(?=[^\s/)])')
# What people call each field: its own name, a spreadsheet's header, or another app's word.
_FIELDS_BY_NAME = (
    {name: name for name in tree.TERM_NAMES}
    | {name: term for term, field in SEARCHED.items() for name in field.headers.split(", ") if name}
    | dict.fromkeys(["genre", "shelf", "status", "category", "label"], "tag")
)


class Meant(NamedTuple):
    problem: str = ""
    query: str = ""  # the whole search, corrected


def what_was_meant(snapshot: Snapshot, typed: str, query: Query, found: int = 0) -> Meant:
    """Notices the first wrong name in a search that gave `found` books."""
    meant = _group(snapshot, query) or _field(snapshot, typed, query, found) or _tag(snapshot, query, found)
    return meant or (None if found else _operators(snapshot, typed)) or Meant()


def _operators(snapshot: Snapshot, typed: str) -> Meant | None:
    capitals = re.sub(r"(?<= )(or|and|not)(?= )", lambda word: word[0].upper(), typed)
    with suppress(QueryError):
        if capitals != typed and matching(snapshot, parse(capitals)):
            return Meant("", capitals)
    return None


def _group(snapshot: Snapshot, query: Query) -> Meant | None:
    groups = vocabulary_at(snapshot).groups
    wrong = next((t for t in tree.terms(query) if isinstance(t, InGroup) and identity(t.name) not in groups), None)
    if not wrong:
        return None
    problem, known = f"There is no group “{wrong.name}”.", [group.name for group in groups.values()]
    if near := _closest(wrong.name, known):
        return Meant(problem, str(tree.rewritten(query, lambda term: InGroup(near) if term == wrong else term)))
    return Meant(f"{problem} The groups are {', '.join(known)}.")


def _field(snapshot: Snapshot, typed: str, query: Query, found: int) -> Meant | None:
    """Notices `autor:x`, but not `Re:Zero` if that finds books. In `writer:"le guin"` the name is a term by itself."""
    names = {name for name in _LIKE_A_FIELD.findall(typed) if name and name.lower() not in tree.TERM_NAMES}
    plain = (term for term in tree.terms(query) if isinstance(term, Words) and not term.field)
    if not (suspects := {term: name for term in plain if (name := term.text.partition(":")[0]) in names}):
        return None
    answers = zip(suspects.items(), matching_each(snapshot, list(suspects)), strict=True)
    wrong = [name for (term, name), books in answers if not books or (not found and term.text == f"{name}:")]
    fields = {name: _FIELDS_BY_NAME[near] for name in wrong if (near := _closest(name, _FIELDS_BY_NAME))}
    if not fields and (found or not wrong):
        return None
    problem = f"There is no field “{next(iter(fields or wrong))}:”, so it was searched as text."
    if fields:
        return Meant(problem, _LIKE_A_FIELD.sub(lambda m: f"{fields[m[1]]}:" if m[1] in fields else m[0], typed))
    return Meant(f"{problem} The fields are {', '.join(tree.TERM_NAMES)}.")


def _tag(snapshot: Snapshot, query: Query, found: int) -> Meant | None:
    """Offers the tag that an unknown tag and the plain words spell together, as in `tag:science fiction`, or alone."""
    parts = clauses(query)
    words: dict[Query, str] = {part: part.text for part in parts if isinstance(part, Words) and not part.field}
    tags = [] if found else [part for part in parts if isinstance(part, Tag) and identity(part.name) not in STATUSES]
    unknown: dict[Query, str] = next(({tag: tag.name} for tag in tags if not matching(snapshot, tag)), {})
    for doubtful in filter(None, [unknown | words, words and unknown]):
        name = " ".join(doubtful.values())
        if not found:
            known = [*complete_tag(snapshot, name), *snapshot.list_tags("count", "", 0, COMMON_TAGS)[1]]
            name = _closest(name, [tag for tag, _ in known])
        if name and (len(doubtful) > 1 or not found) and matching(snapshot, Tag(name)):
            guess = tree.joined(And, [*(part for part in parts if part not in doubtful), Tag(name)])
            if matching(snapshot, guess):
                return Meant("", str(guess))
    return None


def _closest(typed: str, names: Iterable[str]) -> str:
    """Gives the name that is the fewest typos away, if they are few, or else the first that starts with the text."""
    names, wanted = list(names), unaccented(typed)
    typos = 0 if len(wanted) < 3 else 1 if len(wanted) < 6 else 2
    if near := process.extractOne(typed, names, scorer=OSA.distance, processor=unaccented, score_cutoff=typos):
        return near[0]
    return next((name for name in names if typos and unaccented(name).startswith(wanted)), "")
