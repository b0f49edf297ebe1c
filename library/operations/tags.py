"""Renaming, merging, deleting and nesting tags, and their aliases."""

from collections.abc import Sequence

from library import tags, text
from library.errors import InvalidInput, NotFound
from library.journal.draft import Draft
from library.journal.vocabulary import Kind, Pair
from library.journal.writing import Outcome, write
from library.models import Account, Change
from library.operations.links import add_link, move_links

ORGANISING = Change.Kind.ORGANISING


class TagExists(InvalidInput):
    def __init__(self, name: str) -> None:
        super().__init__(f"There is a tag “{name}” already: merge the two instead.", field="to")
        self.name = name


def rename_tag(account: Account | None, name: str, new_name: str) -> Outcome[str]:
    """Renames a tag, and gives its new spelling as the result. Raises TagExists rather than merge unasked."""

    def plan(draft: Draft) -> str:
        old, new = _existing(draft, name), tags.clean(new_name)
        _refuse_statuses(draft.vocabulary.spelling(new))
        leads_to = draft.vocabulary.resolve(new)
        if tags.identity(new) == tags.identity(old):
            draft.respell(old, new)
        elif leads_to != tags.identity(old) and draft.is_a_tag(leads_to):
            raise TagExists(draft.spelling(new))
        else:
            # The new name may be one of the tag's own aliases.
            draft.relink(remove=[Pair(Kind.ALIAS, new, old)])
            _merge(draft, [old], new)
        draft.summary = f"Renamed {text.quoted(old)} to {text.quoted(new)}"
        return new

    return write(account, plan, kind=ORGANISING)


def merge_tags(account: Account | None, names: Sequence[str], into: str) -> Outcome[str]:
    """Merges tags into one, which may be new or among them, and gives its spelling as the result."""

    def plan(draft: Draft) -> str:
        target = draft.spelling(into)
        sources = [old for old in dict.fromkeys(_existing(draft, name) for name in names) if old != target]
        _merge(draft, sources, target)
        draft.summary = f"Merged {text.quoted_names(sources, 'tag')} into {text.quoted(target)}"
        return target

    return write(account, plan, kind=ORGANISING)


def delete_tag(account: Account | None, name: str) -> Outcome[None]:
    """Takes a tag off every book, with its aliases and nesting. Tags nested under it stay on their books."""

    def plan(draft: Draft) -> None:
        spelling = _existing(draft, name)
        tag = tags.identity(spelling)
        for book in draft.load_books_tagged([tag]):
            draft.retag(book, remove=[tag])
        draft.relink(remove=[pair for pair in draft.vocabulary.pairs.values() if pair.mentions(tag)])
        draft.deleted_tags.append(spelling)
        draft.summary = f"Deleted the tag {text.quoted(spelling)}"

    return write(account, plan)


def nest_tag(account: Account | None, child: str, parent: str) -> Outcome[None]:
    return _link(account, Pair(Kind.PARENT, child, parent), "Nested {} under {}")


def unnest_tag(account: Account | None, child: str, parent: str) -> Outcome[None]:
    return _unlink(account, Pair(Kind.PARENT, child, parent), "Took {} out from under {}")


def add_alias(account: Account | None, alias: str, tag: str) -> Outcome[None]:
    return _link(account, Pair(Kind.ALIAS, tags.clean(alias), tag), "Made {} an alias of {}")


def remove_alias(account: Account | None, alias: str, tag: str) -> Outcome[None]:
    return _unlink(account, Pair(Kind.ALIAS, alias, tag), "Removed the alias {} of {}")


def keep_apart(account: Account | None, one: str, other: str) -> Outcome[None]:
    return _link(account, Pair(Kind.DISTINCT, one, other), "Marked {} and {} as different tags")


def _link(account: Account | None, pair: Pair, summary: str) -> Outcome[None]:
    def plan(draft: Draft) -> None:
        _refuse_statuses(*map(draft.vocabulary.spelling, pair[1:]))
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


def _existing(draft: Draft, name: str) -> str:
    _refuse_statuses(draft.vocabulary.spelling(name))
    if not draft.is_a_tag(draft.vocabulary.resolve(name)):
        raise NotFound(f"There is no tag {text.quoted(name)}.")
    return draft.spelling(name)


def _merge(draft: Draft, sources: list[str], target: str) -> None:
    _refuse_statuses(target)
    old, added = set(map(tags.identity, sources)), draft.register_tags([target])
    if len(sources) == 1 and not draft.is_a_tag(added[0]):
        draft.renamed.append((sources[0], target))
    for book in draft.load_books_tagged(old):
        draft.retag(book, added, old)
    move_links(draft, sources, target)
    draft.relink(add=[Pair(Kind.ALIAS, source, target) for source in sources])
