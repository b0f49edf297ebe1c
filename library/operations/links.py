"""Adds links, such as aliases, nesting, shelves and rules, with the checks that each must pass, also in an undo.

`move_links` takes a tag's links along when it is renamed or merged.
"""

from library import text
from library.errors import InvalidInput
from library.journal.draft import Draft
from library.journal.vocabulary import ONE_PER_TAG, Kind, Pair, Vocabulary, takes_over
from library.query import tree
from library.query.parser import parse
from library.text import tags

DEEPEST_NESTING = 20
MOST_SHELVES = 50
MOST_RULES = 200  # counting each tag that a search gives


def add_link(draft: Draft, pair: Pair) -> None:
    """Adds a link to the draft, or raises InvalidInput if it conflicts with those that are there."""
    _refuse_private_tags(pair)
    if pair.kind in (Kind.GROUP, Kind.GROUPED):
        _check_grouping(draft, pair)
    elif pair.kind == Kind.MEANING:
        if pair.key[1] in draft.vocabulary.meanings:
            raise InvalidInput(f"{text.quoted(pair.source)} has another meaning by now.")
    elif pair.kind == Kind.SHELF:
        _check_shelf(draft, pair)
    elif pair.kind == Kind.RULE:
        pair = _checked_rule(draft, pair)
    elif pair.kind == Kind.ALIAS:
        pair = pair._replace(target=draft.spelling(pair.target))
        _check_alias(draft, pair)
    elif pair.kind in (Kind.PARENT, Kind.DIFFERENT_TAGS):
        pair = Pair(pair.kind, draft.spelling(pair.source), draft.spelling(pair.target))
        if pair.kind == Kind.PARENT:
            _check_nesting(draft, pair)
    draft.relink(add=[pair])


def move_links(draft: Draft, sources: list[str], target: str, *, is_rename: bool) -> None:
    """Gives the aliases, nesting, shelves and rules of some tags to another, and a group or meaning that it lacks."""
    renames = Vocabulary(Pair(Kind.ALIAS, source, target) for source in sources)
    affected = draft.vocabulary.mentioning(renames.aliases)
    draft.prefetch_tags(tag for pair in affected for tag in pair.mentioned)
    draft.relink(remove=affected)
    tag = tags.identity(target)
    # Of several groups or meanings the first is taken. Undo replays a merge's tags by name, and must pick the same.
    affected.sort(key=lambda pair: renames.aliases[pair.key[1]].source if pair.kind in ONE_PER_TAG else "")
    for pair in affected:
        moved = pair.renamed(renames.spelling)
        if pair.kind in ONE_PER_TAG:
            held = draft.vocabulary.link_of(pair.kind, tag)
            if takes_over(tag, pair.kind, has_one=bool(held), is_rename=is_rename):
                draft.relink(add=[moved], remove=[held] if held else [])
        elif not moved.is_a_loop:
            add_link(draft, moved)
    # Aliases would keep searches working too, but only until someone removed one.
    for saved in [*draft.vocabulary.shelves.values(), *draft.vocabulary.of_kind(Kind.RULE)]:
        before = parse(saved.target)
        after = renames.respelled(before)
        if after != before:
            parse(str(after))  # A longer name must not take it past the limits.
            draft.relink(remove=[saved], add=[saved._replace(target=str(after))])


def _refuse_private_tags(pair: Pair) -> None:
    if private := sorted(filter(tags.is_private, pair.mentioned | pair.dependencies)):
        raise InvalidInput(
            f"{text.quoted(private[0])} is private, and everyone shares shelves, rules, groups, aliases and nesting."
        )


def _check_grouping(draft: Draft, pair: Pair) -> None:
    vocabulary = draft.vocabulary
    if pair.kind == Kind.GROUPED:
        if (other := vocabulary.group_links.get(pair.key[1])) and other.key != pair.key:
            raise InvalidInput(f"{text.quoted(pair.source)} is in {text.quoted(other.target)}. A tag has one group.")
    elif any(other.key[1] == pair.key[1] and other != pair for other in vocabulary.of_kind(Kind.GROUP)):
        raise InvalidInput(f"There is a group named {text.quoted(pair.source)} already.")


def _check_shelf(draft: Draft, pair: Pair) -> None:
    if tags.identity(pair.source) in draft.vocabulary.shelves:
        raise InvalidInput(f"There is a shelf named “{pair.source}” already.")
    if len(draft.vocabulary.shelves) >= MOST_SHELVES:
        raise InvalidInput(f"There can be at most {text.counted(MOST_SHELVES, 'shelf', 'shelves')}.")


def _checked_rule(draft: Draft, pair: Pair) -> Pair:
    """Gives the rule to keep, which is the old one if only its letter case differs."""
    terms = len(list(tree.terms(parse(pair.target))))  # A longer name must not have taken it past the limits.
    if same := draft.vocabulary.pairs.get(pair.key):
        if terms != len(list(tree.terms(parse(same.target)))):  # as with “a or b” and “a OR b”
            raise InvalidInput(f"Remove {same.described} first: its search differs only in letter case.")
        return same
    if len(draft.vocabulary.of_kind(Kind.RULE)) >= MOST_RULES:
        raise InvalidInput(f"There can be at most {MOST_RULES} rules, counting each tag that a search gives.")
    return pair


def _check_alias(draft: Draft, pair: Pair) -> None:
    _, name, tag = pair.key
    other = draft.vocabulary.aliases.get(name)
    if other and other.key != pair.key:
        raise InvalidInput(f"“{pair.source}” is an alias of “{other.target}” already.")
    if name == tag or draft.is_a_tag(name):
        raise InvalidInput(f"“{pair.source}” is a tag itself. To make it an alias, merge it into “{pair.target}”.")


def _check_nesting(draft: Draft, pair: Pair) -> None:
    _, child, parent = pair.key
    vocabulary = draft.vocabulary
    if child == parent or child in vocabulary.ancestors(parent):
        raise InvalidInput(f"“{pair.source}” cannot go under “{pair.target}”: it would be nested under itself.")
    if _levels(vocabulary.parents, parent) + _levels(vocabulary.children, child) > DEEPEST_NESTING:
        raise InvalidInput(
            f"“{pair.source}” cannot go under “{pair.target}”: tags nest at most {DEEPEST_NESTING} deep."
        )


def _levels(edges: dict[str, set[str]], start: str) -> int:
    levels, level = 0, {start}
    while level:
        levels, level = levels + 1, {further for tag in level for further in edges.get(tag, ())}
    return levels
