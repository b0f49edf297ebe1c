"""Accepting and rejecting proposed tags. The proposals are worked out beforehand, never under the write lock."""

from collections.abc import Sequence

from library import text
from library.errors import InvalidInput
from library.journal.draft import Draft
from library.journal.origins import refused_books
from library.journal.vocabulary import Kind, Pair
from library.journal.writes import Outcome, write
from library.models import Account
from library.operations.books import blocked_tags_note, books_to_retag, retag_summary, selected, tags_for_summary
from library.proposals.inbox import offered_to
from library.text import tags

MOST_REJECTED_AT_ONCE = 1000


def answer_proposals(
    account: Account | None, tag: str, accept: Sequence[int], reject: Sequence[int], *, unless_refused: bool = False
) -> Outcome[None]:
    """Tags the accepted books and remembers the rejected ones, as one change. Deleted books are passed over.

    Accepting overrules an earlier refusal, unless `unless_refused`, which is for books that were accepted unseen.
    """
    if not set(accept).isdisjoint(reject):
        raise InvalidInput("A book cannot be both accepted and rejected.", field="reject")
    if len(reject) > MOST_REJECTED_AT_ONCE:
        raise InvalidInput(f"At most {MOST_REJECTED_AT_ONCE:,} books can be rejected at once.", field="reject")

    def plan(draft: Draft) -> None:
        spelling, accepted = _accept(draft, tag, _not_refused(draft, tag, accept) if unless_refused else accept)
        refused = selected(draft.snapshot, reject) - draft.snapshot.books_including_nested([tags.identity(spelling)])
        new = [pair for pair in _rejections(spelling, refused.ids.tolist()) if pair.key not in draft.vocabulary.pairs]
        draft.relink(add=new)
        added = retag_summary(draft, [spelling], [], text.counted(len(accepted), "book"))
        if accepted:
            draft.summary = f"{added}, and rejected {len(new):,}" if new else added
        else:
            draft.summary = f"Rejected {text.quoted(spelling)} for {text.counted(len(new), 'book')}"

    return write(account, plan)


def decide_stack(
    account: Account | None, books: Sequence[int], add: Sequence[str], unticked: Sequence[str], name: str
) -> Outcome[None]:
    """Gives some books of the inbox their tags, and refuses the unticked ones where they were proposed or guessed."""

    def plan(draft: Draft) -> None:
        ids, added = selected(draft.snapshot, books).ids.tolist(), draft.resolve_tags(add)
        unwanted = set(map(draft.vocabulary.resolve, unticked)).difference(added)
        draft.load_tags(ids)
        refused: dict[int, list[str]] = {}
        for book, offered in offered_to(draft.snapshot, ids).items():
            refused[book] = [tag for tag in offered if tags.identity(tag) in unwanted]
            draft.give(book, added, map(tags.identity, refused[book]))
        draft.relink(add=[pair for book in ids for tag in refused[book] for pair in _rejections(tag, [book])])
        target = text.counted(len(ids), "book") + f" of {text.quoted(name)}" * bool(name)
        if tags_for_summary(draft, add):
            draft.summary = retag_summary(draft, add, [], target) + blocked_tags_note(draft, add)
        else:
            draft.summary = f"Rejected {text.quoted_names(unticked, 'tag')} for {target}"

    return write(account, plan)


def take_back_rejections(account: Account | None, tag: str, books: Sequence[int]) -> Outcome[None]:
    def plan(draft: Draft) -> None:
        spelling = draft.spelling(tag)
        in_effect = [pair for pair in _rejections(spelling, books) if pair.key in draft.vocabulary.pairs]
        draft.relink(remove=in_effect)
        draft.summary = f"Took back {text.counted(len(in_effect), 'rejection')} of {text.quoted(spelling)}"

    return write(account, plan)


def _not_refused(draft: Draft, tag: str, ids: Sequence[int]) -> list[int]:
    refused = refused_books(draft.snapshot, tags.identity(draft.spelling(tag)))
    return [book for book in ids if book not in refused]


def _accept(draft: Draft, tag: str, ids: Sequence[int]) -> tuple[str, list[int]]:
    """Tags the books, and gives the tag's spelling and the books that gained it."""
    spelling, [identity] = draft.spelling(tag), draft.resolve_tags([tag])
    draft.vocabulary.check_proposable(spelling)
    books = books_to_retag(draft.snapshot, ids, [spelling], []).ids.tolist()
    draft.load_tags(books)
    for book in books:
        draft.give(book, [identity])
    if changed_minds := set(books).intersection(draft.vocabulary.rejected.get(identity, ())):
        draft.relink(remove=_rejections(spelling, list(changed_minds)))
    return spelling, books


def _rejections(tag: str, books: Sequence[int]) -> list[Pair]:
    return [Pair(Kind.REJECTED, tag, str(book)) for book in dict.fromkeys(books)]
