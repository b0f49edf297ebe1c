"""Making and removing rules: "books that match this search get these tags". library.journal.rules applies them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_

from library import sql, text
from library.errors import InvalidInput, NotFound
from library.index.bookset import BookSet
from library.index.snapshot import Snapshot
from library.journal.draft import Draft
from library.journal.matcher import Matcher
from library.journal.origins import origins_at, removed_by_hand
from library.journal.rules import BOOKS_AT_ONCE, give
from library.journal.vocabulary import Kind, Pair, Vocabulary, vocabulary_at
from library.journal.writes import Outcome, write
from library.models import Account, Change
from library.operations.links import add_link
from library.query import tree
from library.query.parser import parse
from library.query.tree import Query
from library.search.matching import matching, without_punctuation
from library.text import tags


@dataclass(frozen=True)
class RuleReach:
    """What making a rule would do now."""

    query: Query  # as the rule keeps it
    is_new: bool
    gaining: dict[str, BookSet]  # by the tag's identity
    matches: BookSet
    spared: BookSet  # the matches that one of the tags was taken off by hand
    differs_from_search: bool  # because private tags, and those that rules gave, do not count

    @property
    def books(self) -> BookSet:
        return reduce(or_, self.gaining.values())


def make_rule(account: Account | None, query: Query, add: Sequence[str]) -> Outcome[None]:
    """Makes a rule and tags the books that match now. Making it again tags those that it has missed."""

    def plan(draft: Draft) -> None:
        reach = reach_of_rule(draft.snapshot, query, add)
        spellings = list(dict.fromkeys(map(draft.spelling, add)))
        draft.load_tags(reach.books.ids.tolist())
        for spelling in spellings:
            rule = Pair(Kind.RULE, spelling, str(reach.query))
            add_link(draft, rule)
            give(draft, rule, reach.gaining[tags.identity(spelling)].ids.tolist())
        done = "Made a" if reach.is_new else "Applied the"
        tagged = text.counted(len(draft.by_rules), "book")
        draft.summary = f"{done} rule that {_described(spellings, reach.query)}, and tagged {tagged}"

    return write(account, plan, kind=Change.Kind.ORGANISING)


def remove_rule(account: Account | None, query: Query, names: Sequence[str] = ()) -> Outcome[None]:
    """Stops a search from giving these tags, or with none named all its tags. Books keep what they were given."""

    def plan(draft: Draft) -> None:
        vocabulary = draft.vocabulary
        wanted = {_comparable(vocabulary, each) for each in (query, without_punctuation(draft.snapshot, query))}
        named = set(map(vocabulary.resolve, names))
        going = [
            rule
            for kept, rules in vocabulary.rules.items()
            for rule in rules
            if _comparable(vocabulary, kept) in wanted and (not named or vocabulary.resolve(rule.source) in named)
        ]
        if not going:
            raise NotFound("There is no such rule. It may have been removed.")
        draft.relink(remove=going)
        draft.summary = f"Removed the rule that {_described([rule.source for rule in going], query)}"

    return write(account, plan, kind=Change.Kind.ORGANISING)


def list_rules(snapshot: Snapshot) -> list[tuple[str, list[str]]]:
    """Each rule's search with the tags that it gives, in alphabetical order."""
    vocabulary = vocabulary_at(snapshot)
    listed = [
        (str(query), sorted({vocabulary.spelling(rule.source) for rule in rules}, key=text.plain))
        for query, rules in vocabulary.rules.items()
    ]
    return sorted(listed, key=lambda rule: text.plain(rule[0]))


def reach_of_rule(snapshot: Snapshot, query: Query, add: Sequence[str]) -> RuleReach:
    """Works out which books a new rule would tag, or raises InvalidInput if it cannot be made."""
    vocabulary = vocabulary_at(snapshot)
    check_search(vocabulary, query)
    check_tags(vocabulary, add)
    # Spelled out in full, it must still be within the limits.
    query = parse(str(vocabulary.respelled(without_punctuation(snapshot, query))))
    found = matching(snapshot, query)
    matches = _as_a_rule_sees_it(snapshot, query, found)
    gaining, spared, removed = {}, _book_set(snapshot, []), removed_by_hand(snapshot)
    for tag in map(vocabulary.resolve, add):
        lacking = matches - snapshot.books_tagged_directly([tag])
        gaining[tag] = lacking - _book_set(snapshot, list(removed.get(tag, ())))
        spared |= lacking - gaining[tag]
    is_new = any(Pair(Kind.RULE, tag, str(query)).key not in vocabulary.pairs for tag in gaining)
    return RuleReach(query, is_new, gaining, matches, spared, matches.fingerprint != found.fingerprint)


def check_search(vocabulary: Vocabulary, query: Query) -> None:
    """Refuses a search that means different books to different people, or that no new book can match."""
    for term in tree.terms(query):
        quoted = text.quoted(str(term))
        if isinstance(term, tree.ChangedBy | tree.Guessed):
            raise InvalidInput(
                f"A rule cannot use {quoted}, which no new book matches. Edit those books instead.", field="q"
            )
        if isinstance(term, tree.InGroup):
            raise InvalidInput(f"A rule cannot use {quoted}. Name the group's tags instead.", field="q")
        if tree.is_personal(term) or tags.is_own(_tag_meant(vocabulary, term) or ""):
            advice = (
                f" For the word in a title, write title:{term}."
                if isinstance(term, tree.Words) and not term.field
                else ""
            )
            raise InvalidInput(
                f"A rule cannot use {quoted}: statuses, private tags and readings are each person's own, "
                f"and a rule's tags are everyone's.{advice}",
                field="q",
            )


def check_tags(vocabulary: Vocabulary, add: Sequence[str]) -> None:
    if not add:
        raise InvalidInput("Name a tag for the rule to give.", field="add")
    for name in tags.clean_all(add):
        if vocabulary.resolve(name) in tags.STATUSES:
            raise InvalidInput(f"{text.quoted(name)} is a reading status, which a rule cannot give.", field="add")
        if tags.is_private(name):
            raise InvalidInput(f"{text.quoted(name)} is a private tag, which a rule cannot give.", field="add")
        if vocabulary.is_blocked(name):
            raise InvalidInput(f"{text.quoted(name)} is blocked, so a rule cannot give it.", field="add")


def _as_a_rule_sees_it(snapshot: Snapshot, query: Query, found: BookSet) -> BookSet:
    """Corrects a search's result for the tags that a rule does not count: private ones, and those that rules gave."""
    vocabulary, given = vocabulary_at(snapshot), origins_at(snapshot).by_rules
    asked = {_tag_meant(vocabulary, term) for term in tree.terms(query)}
    words = {term.text for term in tree.terms(query) if isinstance(term, tree.Words) and not term.field}
    for word, alike in snapshot.tags_named_alike(words).items():
        asked |= vocabulary.named_by(word, alike)
    asks_all = tree.Untagged() in tree.terms(query)
    bearing = [tag for tag in given if asks_all or asked & {tag, *vocabulary.ancestors(tag)}]
    in_doubt = _book_set(snapshot, [book for tag in bearing for book in given[tag]]) & snapshot.all_books()
    for private in snapshot.own_tags().keys() & {tags.PRIVATE + tags.identity(word) for word in words}:
        in_doubt |= snapshot.books_with_own_tag(snapshot.reader, private)
    matches: list[int] = []
    for batch in sql.batches(in_doubt.ids.tolist(), BOOKS_AT_ONCE):
        matches += Matcher(snapshot.identities_on(batch), given, vocabulary).books(query)
    return (found - in_doubt) | _book_set(snapshot, matches)


def _tag_meant(vocabulary: Vocabulary, term: tree.Term) -> str | None:
    meanings = term.other_meanings if isinstance(term, tree.Words) else [term]
    return next((vocabulary.resolve(meant.name) for meant in meanings if isinstance(meant, tree.Tag)), None)


def _comparable(vocabulary: Vocabulary, query: Query) -> str:
    return tags.identity(str(vocabulary.respelled(query)))


def _book_set(snapshot: Snapshot, ids: list[int]) -> BookSet:
    return BookSet.from_ids(ids, snapshot.highest_book)


def _described(spellings: list[str], query: Query) -> str:
    return f"gives {text.quoted_names(spellings, 'tag')} to {text.quoted(str(query)) if str(query) else 'every book'}"
