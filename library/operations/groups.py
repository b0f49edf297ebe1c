"""Making, changing and removing groups of tags, and sorting tags into them."""

from collections.abc import Sequence

from library import text
from library.errors import InvalidInput, NotFound
from library.journal.draft import Draft
from library.journal.vocabulary import Group, Kind, Pair
from library.journal.writes import Outcome, write
from library.models import Account, Change
from library.operations.links import add_link
from library.query import tree
from library.query.parser import parse
from library.search.groups import every_group
from library.text import starters, tags

MOST_GROUPS = 50
MOST_SORTED_TAGS = 20_000


def save_group(
    account: Account | None,
    name: str,
    members: Sequence[str] | None = None,
    *,
    is_proposed: bool | None = None,
    is_one_per_book: bool | None = None,
) -> Outcome[Group]:
    """Makes a group, or changes what is given of it. `members` are all its tags.

    A starter may be among them, but no tag that someone has put into another group.
    """

    def plan(draft: Draft) -> Group:
        is_new = tags.identity(name) not in draft.vocabulary.groups
        old = group_named(draft, name)
        group = Group(
            old.name,
            old.is_proposed if is_proposed is None else is_proposed,
            old.is_one_per_book if is_one_per_book is None else is_one_per_book,
        )
        if group != old:
            _store(draft, group, instead_of=old.name)
        if members is not None:
            _set_members(draft, group.name, members)
        draft.summary = f"{'Made' if is_new else 'Changed'} the group {text.quoted(group.name)}"
        return group

    return write(account, plan, kind=Change.Kind.ORGANISING)


def sort_tags(account: Account | None, names: Sequence[str], group: str) -> Outcome[None]:
    """Moves tags into a group, which may be new. With no name, it takes them out of theirs."""

    def plan(draft: Draft) -> None:
        name = group_named(draft, group).name if group else ""
        moved = text.quoted_names(sort_into(draft, names, name), "tag")
        draft.summary = f"Sorted {moved} into {text.quoted(name)}" if name else f"Left {moved} in no group"

    return write(account, plan, kind=Change.Kind.ORGANISING)


def rename_group(account: Account | None, name: str, new_name: str) -> Outcome[str]:
    def plan(draft: Draft) -> str:
        old, new = _custom_group(draft, name), tags.clean_group(new_name)
        if tags.identity(new) != tags.identity(old.name) and tags.identity(new) in draft.vocabulary.groups:
            raise InvalidInput(f"There is a group named {text.quoted(new)} already.", field="name")
        members = _links_to(draft, old.name)
        _store(draft, old._replace(name=new), instead_of=old.name)
        draft.relink(remove=members, add=[pair._replace(target=new) for pair in members])
        _follow_in_shelves(draft, old.name, new)
        draft.summary = f"Renamed the group {text.quoted(old.name)} to {text.quoted(new)}"
        return new

    return write(account, plan, kind=Change.Kind.ORGANISING)


def remove_group(account: Account | None, name: str) -> Outcome[None]:
    """Removes a group. Its tags stay on their books."""

    def plan(draft: Draft) -> None:
        group = _custom_group(draft, name)
        draft.relink(remove=[group.pair, *_links_to(draft, group.name)])
        draft.summary = f"Removed the group {text.quoted(group.name)}"

    return write(account, plan, kind=Change.Kind.ORGANISING)


def group_named(draft: Draft, typed: str) -> Group:
    """The group of that name, which is made if there is none."""
    name = tags.clean_group(typed)
    if group := draft.vocabulary.groups.get(tags.identity(name)):
        return group
    if len(draft.vocabulary.groups) >= MOST_GROUPS:
        raise InvalidInput(f"There can be at most {MOST_GROUPS} groups.", field="name")
    add_link(draft, Group(name).pair)
    return Group(name)


def sort_into(draft: Draft, names: Sequence[str], group: str) -> list[str]:
    """Moves tags into a group that exists, or out of theirs. Returns the spellings of those that were elsewhere."""
    draft.prefetch_tags(names)
    spellings = {tags.identity(spelling): spelling for spelling in map(draft.spelling, names)}
    if own := next(filter(tags.is_own, spellings.values()), None):
        raise InvalidInput(f"{text.quoted(own)} is each person's own, so it cannot be in a group.", field="tags")
    group_links, group_of = draft.vocabulary.group_links, draft.vocabulary.group_of
    moving = {tag: name for tag, name in spellings.items() if group_of.get(tag, "") != tags.identity(group)}
    if len(group_links.keys() | moving.keys()) > MOST_SORTED_TAGS:
        raise InvalidInput(f"At most {text.counted(MOST_SORTED_TAGS, 'tag')} can be in groups.", field="tags")
    if moving:
        draft.relink(remove=[group_links[tag] for tag in moving if tag in group_links])
        by_default = draft.vocabulary.group_of  # A starter needs a link to stay out of its own group.
        draft.relink(
            add=[Pair(Kind.GROUPED, name, group) for tag, name in moving.items() if group or tag in by_default]
        )
    return list(moving.values())


def _set_members(draft: Draft, group: str, members: Sequence[str]) -> None:
    wanted = set(draft.resolve_tags(members))
    for tag in wanted:
        other = draft.vocabulary.group_links.get(tag)
        if other and other.key[2] not in ("", tags.identity(group)):
            raise InvalidInput(
                f"{text.quoted(other.source)} is in the group {text.quoted(other.target)}, and a tag can be in only "
                "one. Take it out of that first.",
                field="tags",
            )
    held = [tag for each in every_group(draft.snapshot) if each.group.name == group for tag, _ in each.tags]
    sort_into(draft, [tag for tag in held if tags.identity(tag) not in wanted], "")
    sort_into(draft, members, group)


def _store(draft: Draft, group: Group, instead_of: str) -> None:
    old = [pair for pair in draft.vocabulary.of_kind(Kind.GROUP) if pair.key[1] == tags.identity(instead_of)]
    draft.relink(remove=old, add=[group.pair])


def _links_to(draft: Draft, group: str) -> list[Pair]:
    return [pair for pair in draft.vocabulary.group_links.values() if pair.key[2] == tags.identity(group)]


def _follow_in_shelves(draft: Draft, old: str, new: str) -> None:
    def renamed(term: tree.Term) -> tree.Query:
        is_it = isinstance(term, tree.InGroup) and tags.identity(term.name) == tags.identity(old)
        return tree.InGroup(new) if is_it else term

    for shelf in list(draft.vocabulary.shelves.values()):
        if (after := tree.rewritten(before := parse(shelf.target), renamed)) != before:
            draft.relink(remove=[shelf], add=[shelf._replace(target=str(parse(str(after))))])


def _custom_group(draft: Draft, name: str) -> Group:
    """Finds a group that someone made, and refuses the starters' four."""
    if not (group := draft.vocabulary.groups.get(tags.identity(name))):
        raise NotFound(f"There is no group {text.quoted(name)}.")
    if group.name in starters.GROUPS:
        raise InvalidInput(f"{text.quoted(group.name)} comes with Booktags and keeps its name. You can move its tags.")
    return group
