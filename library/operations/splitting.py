"""Splitting tags such as `Fiction / Fantasy / Epic` into their parts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from library import tags, text
from library.analysis.tag_parts import parts_of
from library.journal.draft import Draft
from library.journal.vocabulary import Kind, Pair
from library.operations.tags import nest_where_possible


@dataclass(frozen=True)
class Split:
    becomes: dict[str, list[str]]  # each tag that was split -> its parts, with nested ones as "a › b"
    remarks: list[str]


def split(draft: Draft, names: Sequence[str], at: str = "", broadest: str = "") -> Split:
    """Replaces tags by their parts. With `broadest`, which is "first" or "last", the parts are nested from that end."""
    paths, remarks = _paths(draft, names, at)
    if broadest == "last":
        paths = {name: path[::-1] for name, path in paths.items()}
    vocabulary, going = draft.vocabulary_before, set(map(tags.identity, paths))
    if links := vocabulary.mentioning(going):
        draft.relink(remove=links)
    nested = _nest(draft, list(paths.values()), remarks) if broadest else set()

    becomes, given = {}, {}
    for name, path in paths.items():
        # Of a run of nested parts, a book needs only the narrowest.
        runs: list[list[str]] = []
        for part in path:
            if runs and (part, runs[-1][-1]) in nested:
                runs[-1].append(part)
            else:
                runs.append([part])
        # Its books stay under the tags that it was nested under.
        parents = sorted(vocabulary.parents.get(tags.identity(name), ()))
        runs += [[parent] for tag in parents if (parent := vocabulary.spellings[tag]) not in path]
        becomes[name] = [" › ".join(run) for run in runs]
        given[tags.identity(name)] = draft.register_tags(run[-1] for run in runs)
    for book, held in draft.load_books_tagged(going).items():
        draft.retag(book, [part for tag in held for part in given[tag]], held)
    draft.summary = f"Split {text.quoted_names(list(paths), 'tag')}"
    return Split(becomes, remarks)


def _paths(draft: Draft, names: Sequence[str], at: str) -> tuple[dict[str, list[str]], list[str]]:
    """The parts of each tag that can be split, spelled as the catalogue spells them, and what is left out and why."""
    vocabulary = draft.vocabulary_before
    pieces = {name: parts for name in names if len(parts := parts_of(name, at)) > 1}
    every = dict.fromkeys(part for parts in pieces.values() for part in parts)
    draft.look_up_tags(map(vocabulary.spelling, every))
    blocked = [part for part in every if vocabulary.is_blocked(part)]
    statuses = [part for part in every if vocabulary.resolve(part) in tags.STATUSES]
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
            ("Left out of the parts, being reading statuses", statuses),
        )
        if these
    ]
    paths = {
        name: list(dict.fromkeys(spellings[part] for part in parts if part in spellings))
        for name, parts in pieces.items()
        if tags.identity(name) not in needed
    }
    return paths, remarks


def _nest(draft: Draft, paths: list[list[str]], remarks: list[str]) -> set[tuple[str, str]]:
    """Nests each part under the one before it where that is safe, and returns those (child, parent) pairs.

    Given Fantasy / General and Romance / General, General is not nested: under both, it would make romances fantasy.
    """
    steps = dict.fromkeys((child, parent) for path in paths for parent, child in pairwise(path))
    parents = Counter(child for child, _ in steps)
    if shared := [child for child, count in parents.items() if count > 1]:
        remarks.append(f"Not nested, as they come under several different parts: {text.quoted_names(shared, 'tag')}.")
    pairs = [Pair(Kind.PARENT, child, parent) for child, parent in steps if parents[child] == 1]
    skipped = nest_where_possible(draft, pairs)
    remarks += skipped.values()
    return {(pair.source, pair.target) for pair in pairs if pair not in skipped}
