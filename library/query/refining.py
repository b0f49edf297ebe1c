"""The one-click changes to a query: include, exclude or drop a tag, and "all" or "any" of the tags."""

from library.query.tree import And, Not, Or, Query, Tag, joined
from library.tags import identity


def included(query: Query) -> list[Tag]:
    return [tag for clause in _clauses(query) for tag in _choices(clause)]


def required(query: Query) -> list[Tag]:
    return [clause for clause in _clauses(query) if isinstance(clause, Tag)]


def excluded(query: Query) -> list[Tag]:
    return [c.part for c in _clauses(query) if isinstance(c, Not) and isinstance(c.part, Tag)]


def including(query: Query, name: str) -> Query:
    """Narrows to the tag. A choice of tags that it satisfies has nothing left to say."""
    kept = [c for c in _clauses(query) if not any(_is(tag, name) for tag in _choices(c))]
    return joined(And, [*kept, Tag(name)])


def excluding(query: Query, name: str) -> Query:
    offered = [c for c in _clauses(query) if isinstance(c, Or)]
    kept = dropping(query, name) if any(_is(t, name) for c in offered for t in _choices(c)) else query
    return joined(And, [kept, Not(Tag(name))])


def dropping(query: Query, name: str) -> Query:
    kept = []
    for clause in _clauses(query):
        if choices := _choices(clause):
            if others := [tag for tag in choices if not _is(tag, name)]:
                kept.append(joined(Or, others))
        elif not (isinstance(clause, Not) and _is(clause.part, name)):
            kept.append(clause)
    return joined(And, kept)


def combining(query: Query, kind: type[And] | type[Or]) -> Query:
    """Asks for all, or any, of the included tags, and leaves the rest of the query alone."""
    others = [clause for clause in _clauses(query) if not _choices(clause)]
    return joined(And, [joined(kind, included(query)), *others])


def is_combined(query: Query, kind: type[And] | type[Or]) -> bool:
    return set(_clauses(combining(query, kind))) == set(_clauses(query))


def _clauses(query: Query) -> tuple[Query, ...]:
    return query.parts if isinstance(query, And) else (query,)


def _choices(clause: Query) -> list[Tag]:
    """The tags of a clause that is one tag, or tags joined by OR."""
    parts = clause.parts if isinstance(clause, Or) else (clause,)
    tags = [part for part in parts if isinstance(part, Tag)]
    return tags if len(tags) == len(parts) else []


def _is(query: Query, name: str) -> bool:
    return isinstance(query, Tag) and identity(query.name) == identity(name)
