"""Splitting tags such as `Fiction / Fantasy / Epic` into their parts."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from library import text
from library.errors import InvalidInput
from library.journal.draft import Draft
from library.journal.vocabulary import Kind, Pair
from library.operations.tags import nest_where_possible
from library.text import tags

_SEPARATOR = re.compile(r"\s(?:/|>|»|›|\||—|→)\s|(?<=[^\s\d-])--(?=[^\s-])|\s--(?!-)|(?<!-)--\s")
_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d_]{3})[./>|](?=([^\W\d_]{3,}))")
_TITLE = re.compile(r"\b(mrs|prof|rev|gen|capt|vol|www)$", re.IGNORECASE)
Paths = dict[str, list[str]]  # a long tag -> its parts, as spellings
Holders = dict[int, list[str]]  # a book -> the identities of its long tags


def parts_of(tag: str, at: str = "") -> list[str]:
    """Cuts a tag at every `at`, or without that, only where it is clearly several. One that is not has one part."""
    if at:
        pieces = tag.split(at)
    else:
        cuts = list(_outside_brackets(_SEPARATOR, tag))
        cuts = cuts or [cut for cut in _outside_brackets(_BETWEEN_WORDS, tag) if _parts_two_words(cut)]
        starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(tag)]
        pieces = [tag[start:end] for start, end in zip(starts, ends, strict=True)]
    return list(filter(None, map(tags.visible, pieces)))


def _outside_brackets(pattern: re.Pattern[str], tag: str) -> Iterator[re.Match[str]]:
    return (cut for cut in pattern.finditer(tag) if tag.count("(", 0, cut.start()) <= tag.count(")", 0, cut.start()))


def _parts_two_words(cut: re.Match[str]) -> bool:
    """Whether a mark with no spaces around it stands between whole words, unlike in amazon.com or HIV/AIDS."""
    after = cut[1]
    return (after.istitle() or len(after) > 4) and not _TITLE.search(cut.string[: cut.start()])


@dataclass(frozen=True)
class Split:
    becomes: dict[str, list[str]]  # each tag that was split -> its parts, with nested ones as "a › b"
    gone: set[str]  # identities
    remarks: list[str]


def split(draft: Draft, names: Sequence[str], at: str = "", broadest: str = "") -> Split:
    """Replaces tags by their parts. With `broadest`, which is "first" or "last", the parts are nested from that end.

    Afterwards a book is found under what it was found under before, and under its own parts, but nothing else.
    """
    if any(map(tags.is_private, names)):
        raise InvalidInput("A private tag cannot be split, since its parts would be shared. Rename it instead.")
    paths, remarks = _paths(draft, names, at)
    vocabulary, books = draft.vocabulary_before, draft.load_books_tagged(set(map(tags.identity, paths)))
    misfiling = _misfiling_parts(draft, paths, books, remarks)
    for name, path in paths.items():
        paths[name] = [part for part in path if part not in misfiling[name]][:: -1 if broadest == "last" else 1]
    going = {tags.identity(name) for name in paths if not misfiling[name]}
    if links := vocabulary.mentioning(going):
        draft.relink(remove=links)
    nested = _nest(draft, paths, books, remarks) if broadest else set()

    becomes, given = {}, {}
    for name, path in paths.items():
        # Of a run of nested parts, a book needs only the narrowest.
        runs: list[list[str]] = []
        for part in path:
            if runs and (part, runs[-1][-1]) in nested:
                runs[-1].append(part)
            else:
                runs.append([part])
        if misfiling[name]:  # The long tag stays, as it is all that still says those parts.
            runs.append([name])
        else:  # Its books stay under the tags that it was nested under.
            parents = sorted(vocabulary.parents.get(tags.identity(name), ()))
            runs += [[parent] for tag in parents if (parent := vocabulary.spellings[tag]) not in path]
        becomes[name] = [" › ".join(run) for run in runs]
        given[tags.identity(name)] = draft.resolve_tags(run[-1] for run in runs)
    for book, held in books.items():
        draft.retag(book, [part for tag in held for part in given[tag]], held)
    draft.summary = f"Split {text.quoted_names(list(paths), 'tag')}"
    return Split(becomes, going, remarks)


def _paths(draft: Draft, names: Sequence[str], at: str) -> tuple[Paths, list[str]]:
    """The parts of each tag that can be split, spelled as the catalogue spells them, and what is left out and why."""
    vocabulary = draft.vocabulary_before
    pieces = {name: parts for name in names if len(parts := parts_of(name, at)) > 1}
    every = dict.fromkeys(part for parts in pieces.values() for part in parts)
    draft.prefetch_tags(map(vocabulary.spelling, every))
    blocked = [part for part in every if vocabulary.is_blocked(part)]
    statuses = [part for part in every if tags.is_own(vocabulary.resolve(part))]
    left_out = {*blocked, *statuses}
    spellings = {part: draft.spelling(part) for part in every if part not in left_out}
    # A long tag can itself be a part, if that part is one of its aliases.
    needed = vocabulary.children.keys() | map(tags.identity, spellings.values())
    whole = [name for name in names if name not in pieces]
    kept = [name for name in pieces if tags.identity(name) in needed]
    remarks = [
        f"{why}: {text.quoted_names(these, 'tag')}."
        for why, these in (
            (f"Left whole, having no {text.quoted(at)} inside" if at else "Left whole, having no clear parts", whole),
            ("Left whole, as other tags or parts lead to them", kept),
            ("Left out of the parts, being blocked", blocked),
            ("Left out of the parts, being reading statuses or private tags", statuses),
        )
        if these
    ]
    paths = {
        name: list(dict.fromkeys(spellings[part] for part in parts if part in spellings))
        for name, parts in pieces.items()
        if tags.identity(name) not in needed
    }
    return paths, remarks


def _misfiling_parts(draft: Draft, paths: Paths, books: Holders, remarks: list[str]) -> dict[str, set[str]]:
    """For each tag, the parts that are nested under something that one of its books has no part of.

    Once General is under Cooking, the General of Gardening / General would make its books cookbooks.
    """
    vocabulary, names = draft.vocabulary_before, {tags.identity(name): name for name in paths}
    found: dict[str, set[str]] = {name: set() for name in paths}
    wrong_parents = defaultdict[str, set[str]](set)
    for book, own in _with_parts(draft, paths, books, books):
        for name in map(names.__getitem__, books[book]):
            for part in paths[name]:
                if wrong := vocabulary.ancestors(tags.identity(part)) - own:
                    found[name].add(part)
                    wrong_parents[part] |= wrong
    for part, wrong in sorted(wrong_parents.items()):
        under = text.quoted_names([vocabulary.spellings[tag] for tag in sorted(wrong)], "tag")
        keeping = text.quoted_names([name for name in paths if part in found[name]], "tag")
        remarks.append(f"Books keep {keeping} instead of {text.quoted(part)}, which would bring them under {under}.")
    return found


def _nest(draft: Draft, paths: Paths, books: Holders, remarks: list[str]) -> set[tuple[str, str]]:
    """Nests each part under the one before it where that is safe, and returns those (child, parent) pairs.

    Given Fantasy / General and Romance / General, General is not nested: under both, it would make romances fantasy.
    Nor does Spain -- History put History under Spain, unless every History book is about Spain.
    """
    steps = dict.fromkeys((child, parent) for path in paths.values() for parent, child in pairwise(path))
    parents = Counter(child for child, _ in steps)
    if shared := [child for child, count in parents.items() if count > 1]:
        remarks.append(f"Not nested, as they come under several different parts: {text.quoted_names(shared, 'tag')}.")
    wanted = {tags.identity(child): Pair(Kind.PARENT, child, parent) for child, parent in steps if parents[child] == 1}
    affected = {*books, *(draft.snapshot.books_including_nested(wanted).ids.tolist() if wanted else ())}
    too_broad = set[str]()
    for _, own in _with_parts(draft, paths, books, affected):
        under = own | draft.vocabulary_before.inherited(list(own))
        too_broad.update(child for child in under if child in wanted and wanted[child].key[2] not in under)
    if broad := [pair.source for child, pair in wanted.items() if child in too_broad]:
        remarks.append(f"Not nested, as other books have them too: {text.quoted_names(broad, 'tag')}.")
    pairs = [pair for child, pair in wanted.items() if child not in too_broad]
    skipped = nest_where_possible(draft, pairs)
    remarks += skipped.values()
    return {(pair.source, pair.target) for pair in pairs if pair not in skipped}


def _with_parts(draft: Draft, paths: Paths, books: Holders, wanted: Collection[int]) -> Iterator[tuple[int, set[str]]]:
    """Each wanted book, with the identities of the tags that it is found under and of its long tags' parts."""
    parts = {tags.identity(name): list(map(tags.identity, path)) for name, path in paths.items()}
    draft.load_tags(wanted)
    for book in wanted:
        own = draft.tags_before[book]
        yield book, draft.vocabulary_before.inherited(own).union(own, *(parts[tag] for tag in books.get(book, ())))
