"""Renaming, merging, deleting, nesting and blocking tags, their aliases, and making one private or shared.

Putting a tag on a book or taking it off is not here: that is `books.edit_book`, or `books.retag_books` for many.
The functions that take a draft are shared with library.tidying.bulk, which tries them for a preview.
"""

from collections.abc import Collection, Sequence
from functools import partial

from library import text
from library.errors import InvalidInput, NotFound
from library.journal.draft import Draft
from library.journal.vocabulary import Kind, Pair, Vocabulary
from library.journal.writes import Outcome, write
from library.models import Account, Change
from library.models.readings import journal_name
from library.operations.links import add_link, move_links
from library.text import tags

ORGANISING = Change.Kind.ORGANISING
LONGEST_MEANING = 200


class TagExists(InvalidInput):
    def __init__(self, name: str) -> None:
        super().__init__(f"There is a tag “{name}” already: merge the two instead.", field="to")
        self.name = name


class UnknownChild(InvalidInput):
    def __init__(self, name: str) -> None:
        super().__init__(f"There is no tag {text.quoted(name)}, so nothing was nested.")


def rename_tag(account: Account | None, name: str, new_name: str) -> Outcome[str]:
    """Renames a tag, and gives its new spelling as the result. Raises TagExists rather than merge unasked."""

    def plan(draft: Draft) -> str:
        old, new = _existing(draft, name), tags.clean(new_name)
        _refuse_statuses(draft.vocabulary.spelling(new))
        if tags.is_private(old):
            new = tags.clean(tags.PRIVATE + new.removeprefix(tags.PRIVATE))
            _rename_private(draft, old, new)
        elif tags.identity(new) == tags.identity(old):
            draft.respell(old, new)
        elif (leads_to := draft.vocabulary.resolve(new)) != tags.identity(old) and draft.is_a_tag(leads_to):
            raise TagExists(draft.spelling(new))
        else:
            # The new name may be one of the tag's own aliases.
            draft.relink(remove=[Pair(Kind.ALIAS, new, old)])
            _merge(draft, [old], new)
        draft.summary = f"Renamed {text.quoted(old)} to {text.quoted(new)}"
        return new

    return write(account, plan, kind=ORGANISING)


def _rename_private(draft: Draft, old: str, new: str) -> None:
    before, after = tags.identity(old), tags.identity(new)
    if after != before and draft.is_a_tag(after):
        raise TagExists(draft.spelling(new))
    reader = draft.snapshot.reader
    for book in draft.load_books_tagged([before]):
        draft.edit_reading(book, {journal_name(before, reader): "", journal_name(after, reader): new})


def set_privacy(account: Account | None, name: str, *, is_private: bool) -> Outcome[str]:
    """Makes a shared tag the account's private one, or shares a private one, and gives its new spelling.

    It joins any tag that has the new name. The shared tag's links go with it, as when it is deleted.
    """

    def plan(draft: Draft) -> str:
        old = _existing(draft, name)
        if tags.is_private(old) == is_private:
            return old
        new = draft.spelling(tags.PRIVATE + old if is_private else old.removeprefix(tags.PRIVATE))
        _refuse_statuses(new)
        _refuse_blocked(draft, new)
        added, books = draft.resolve_tags([new]), draft.load_books_tagged([tags.identity(old)])
        draft.readings.load(books)
        for book, held in books.items():
            draft.retag(book, added, () if is_private else held)
        if is_private:
            delete(draft, [old])
        # Everyone reads the summary, so it names only the shared tag.
        draft.summary = (
            f"Took {text.quoted(old)} out of the shared tags" if is_private else f"Shared {text.quoted(new)}"
        )
        return new

    return write(account, plan)


def merge_tags(account: Account | None, names: Sequence[str], into: str) -> Outcome[str]:
    """Merges tags into one, which may be new or among them, and gives its spelling as the result."""
    return write(account, partial(merge, names=names, into=into), kind=ORGANISING)


def merge(draft: Draft, names: Sequence[str], into: str) -> str:
    target = draft.spelling(into)
    sources = [old for old in _all_existing(draft, names) if old != target]
    _merge(draft, sources, target)
    draft.summary = f"Merged {text.quoted_names(sources, 'tag')} into {text.quoted(target)}"
    return target


def delete(draft: Draft, names: Sequence[str]) -> None:
    """Deletes tags with their links. A deleted tag's books and the tags under it go to its parents."""
    spellings, vocabulary = _all_existing(draft, names), draft.vocabulary
    is_private = _are_all_private(spellings)
    going = {tags.identity(spelling): spelling for spelling in spellings}
    parents = {tag: _parents_that_stay(vocabulary, tag, going) for tag in going}
    moved_up = [
        Pair(Kind.PARENT, vocabulary.spellings[child], parent)
        for tag in going
        for child in sorted(vocabulary.children.get(tag, ()))
        for parent in parents[tag]
        if child not in going
    ]
    given = {tag: draft.resolve_tags(parents[tag]) for tag in going}
    for book, held in draft.load_books_tagged(going).items():
        draft.retag(book, [parent for tag in held for parent in given[tag]], held)
    draft.relink(
        add=[pair for pair in moved_up if pair.key not in vocabulary.pairs], remove=vocabulary.mentioning(going)
    )
    draft.deleted_tags += [] if is_private else spellings
    draft.moved_up += [(going[tag], parent) for tag in going for parent in parents[tag]]
    draft.summary = f"Deleted {'the tag ' * (len(spellings) == 1)}{text.quoted_names(spellings, 'tag')}"


def _parents_that_stay(vocabulary: Vocabulary, tag: str, going: Collection[str]) -> list[str]:
    """The spellings of a tag's parents, with each that is going replaced by its own."""
    found, level = set[str](), {tag}
    while level:
        above = {parent for each in level for parent in vocabulary.parents.get(each, ())}
        level = {parent for parent in above if parent in going}
        found |= above - level
    return [vocabulary.spellings[parent] for parent in sorted(found)]


def block(draft: Draft, names: Sequence[str]) -> list[str]:
    """Deletes tags, which need not exist, and keeps imports and proposals from bringing them or their aliases.

    It returns the aliases, each of which becomes a blocked name of its own.
    """
    draft.prefetch_tags(names)
    spellings = {tags.identity(spelling): spelling for spelling in map(draft.spelling, names)}
    _refuse_statuses(*spellings.values())
    if any(map(tags.is_private, spellings)):
        raise InvalidInput("A private tag cannot be blocked, since everyone sees what is. Delete it instead.")
    aliases = [pair.source for pair in draft.vocabulary.aliases.values() if pair.key[2] in spellings]
    delete(draft, [spelling for tag, spelling in spellings.items() if draft.is_a_tag(tag)])
    blocks = [Pair(Kind.BLOCKED, name, "") for name in [*spellings.values(), *aliases]]
    draft.relink(add=[pair for pair in blocks if pair.key not in draft.vocabulary.pairs])
    draft.summary = f"Blocked {text.quoted_names(list(spellings.values()), 'tag')}"
    return aliases


def unblock(draft: Draft, names: Sequence[str]) -> None:
    blocked = draft.vocabulary.blocked
    blocks = [blocked[tag] for tag in dict.fromkeys(map(tags.identity, names)) if tag in blocked]
    draft.relink(remove=blocks)
    draft.summary = f"Unblocked {text.quoted_names([pair.source for pair in blocks], 'tag')}"


def nest_tag(account: Account | None, child: str, parent: str, *, may_make_child: bool = True) -> Outcome[None]:
    """Nests one tag under another. Either may be new, and the summary then says so."""

    def plan(draft: Draft) -> None:
        _refuse_statuses(*map(draft.vocabulary.spelling, (child, parent)))
        new = [name for name in (child, parent) if not draft.is_a_tag(*draft.resolve_tags([name]))]
        if child in new and not may_make_child:
            raise UnknownChild(child)
        add_link(draft, Pair(Kind.PARENT, child, parent))
        draft.summary = f"Nested {text.quoted(child)} under {text.quoted(parent)}"
        if new:
            draft.summary += f", and made the tag{'s' * (len(new) > 1)} {text.quoted_names(new, 'tag')}"

    return write(account, plan, kind=ORGANISING)


def nest(draft: Draft, names: Sequence[str], parent: str) -> list[str]:
    """Nests tags under one, which may be new or among them. Those that cannot go there are skipped: it returns why."""
    parent = draft.spelling(parent)
    _refuse_statuses(parent)
    if any(map(tags.is_private, [parent, *names])):
        raise InvalidInput("Private tags cannot be nested, since everyone shares the nesting.")
    pairs = [Pair(Kind.PARENT, child, parent) for child in _all_existing(draft, names) if child != parent]
    new = [pair for pair in pairs if pair.key not in draft.vocabulary.pairs]
    skipped = nest_where_possible(draft, new)
    nested = [pair.source for pair in new if pair not in skipped]
    draft.summary = f"Nested {text.quoted_names(nested, 'tag')} under {text.quoted(parent)}"
    if skipped:
        draft.summary += f", and skipped {text.quoted_names([pair.source for pair in skipped], 'tag')}"
    return list(skipped.values())


def nest_where_possible(draft: Draft, pairs: Sequence[Pair]) -> dict[Pair, str]:
    """Adds nestings, and returns those that would make a cycle or go too deep, each with the reason."""
    skipped = {}
    for pair in pairs:
        try:
            add_link(draft, pair)
        except InvalidInput as refusal:
            skipped[pair] = str(refusal)
    return skipped


def unnest_tag(account: Account | None, child: str, parent: str) -> Outcome[None]:
    return _unlink(account, Pair(Kind.PARENT, child, parent), "Took {} out from under {}")


def add_alias(account: Account | None, alias: str, tag: str) -> Outcome[None]:
    return _link(account, Pair(Kind.ALIAS, tags.clean(alias), tag), "Made {} an alias of {}")


def remove_alias(account: Account | None, alias: str, tag: str) -> Outcome[None]:
    return _unlink(account, Pair(Kind.ALIAS, alias, tag), "Removed the alias {} of {}")


def keep_apart(account: Account | None, one: str, other: str) -> Outcome[None]:
    return _link(account, Pair(Kind.DIFFERENT_TAGS, one, other), "Marked {} and {} as different tags")


def set_meaning(account: Account | None, name: str, typed: str) -> Outcome[None]:
    """Says in a line what a tag means, for a language model. The tag need not have books. An empty line clears it."""
    if len(meaning := text.one_line(typed)) > LONGEST_MEANING:
        raise InvalidInput(f"A meaning can have at most {LONGEST_MEANING} characters.")

    def plan(draft: Draft) -> None:
        if tags.is_own(tag := draft.spelling(name)):
            raise InvalidInput(f"{text.quoted(tag)} is each person's own, so no language model is asked about it.")
        old = draft.vocabulary.meanings.get(tags.identity(tag))
        draft.relink(remove=[old] if old else [])
        if meaning:
            add_link(draft, Pair(Kind.MEANING, tag, meaning))
        draft.summary = f"{'Set' if meaning else 'Cleared'} the meaning of {text.quoted(tag)}"

    return write(account, plan, kind=ORGANISING)


def _link(account: Account | None, pair: Pair, summary: str) -> Outcome[None]:
    def plan(draft: Draft) -> None:
        _refuse_statuses(*map(draft.vocabulary.spelling, pair[1:]))
        if pair.kind == Kind.ALIAS:
            _refuse_blocked(draft, pair.source)
        add_link(draft, pair)
        draft.summary = summary.format(text.quoted(pair.source), text.quoted(pair.target))

    return write(account, plan, kind=ORGANISING)


def _unlink(account: Account | None, pair: Pair, summary: str) -> Outcome[None]:
    def plan(draft: Draft) -> None:
        draft.relink(remove=[pair])
        draft.summary = summary.format(text.quoted(pair.source), text.quoted(pair.target))

    return write(account, plan, kind=ORGANISING)


def _refuse_statuses(*names: str) -> None:
    for name in names:
        if tags.identity(name) in tags.STATUSES:
            raise InvalidInput(
                f"{text.quoted(name)} is a reading status, so it cannot be renamed, merged, nested or deleted."
            )


def _are_all_private(names: Sequence[str]) -> bool:
    """Whether the tags are private. It refuses a mix with shared ones, as everyone would read the summary."""
    if len(kinds := set(map(tags.is_private, names))) > 1:
        raise InvalidInput("Private and shared tags cannot change together. Share a tag, or make it private, first.")
    return kinds == {True}


def _refuse_blocked(draft: Draft, name: str) -> None:
    """Refuses to tie a wanted tag to a blocked name, under which imports would leave it out."""
    if draft.vocabulary.is_blocked(name):
        raise InvalidInput(f"{text.quoted(name)} is blocked. Unblock it first, under Tags → Blocked.")


def _all_existing(draft: Draft, names: Sequence[str]) -> list[str]:
    draft.prefetch_tags(names)
    return list(dict.fromkeys(_existing(draft, name) for name in names))


def _existing(draft: Draft, name: str) -> str:
    _refuse_statuses(draft.vocabulary.spelling(name))
    if not draft.is_a_tag(draft.vocabulary.resolve(name)):
        raise NotFound(f"There is no tag {text.quoted(name)}.")
    return draft.spelling(name)


def _merge(draft: Draft, sources: list[str], target: str) -> None:
    """Moves the books and links of some tags to another, and leaves their names as its aliases."""
    _refuse_statuses(target)
    _refuse_blocked(draft, target)
    old, added = set(map(tags.identity, sources)), draft.resolve_tags([target])
    is_private, is_rename = _are_all_private([*sources, target]), len(sources) == 1 and not draft.is_a_tag(added[0])
    for book, held in draft.load_books_tagged(old).items():
        draft.retag(book, added, held)
    if is_private:  # It has no links, and leaves no alias for everyone to see.
        return
    if is_rename:
        draft.renamed.append((sources[0], target))
    move_links(draft, sources, target, is_rename=is_rename)
    draft.relink(add=[Pair(Kind.ALIAS, source, target) for source in sources])
