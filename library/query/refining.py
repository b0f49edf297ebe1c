"""The one-click changes to a query: include, exclude or drop a tag, "all" or "any" of the tags, a status or a value."""

from library.query.tree import And, Exactly, Not, Or, Query, Tag, joined
from library.text.tags import STATUSES, identity


def included(query: Query) -> list[Tag]:
    """The tags that the query asks for, alone or as one of a choice."""
    return [tag for clause in clauses(query) for tag in _choices(clause)]


def required(query: Query) -> list[Tag]:
    """The tags that every match must have."""
    return [clause for clause in clauses(query) if isinstance(clause, Tag)]


def combinable(query: Query) -> list[Tag]:
    """The included tags that "all" and "any" are about, which leaves out statuses."""
    return [tag for clause in clauses(query) if _is_combinable(clause) for tag in _choices(clause)]


def exact_values(query: Query) -> list[Exactly]:
    """The whole values, such as one author, that the query asks for or leaves out."""
    terms = (clause.part if isinstance(clause, Not) else clause for clause in clauses(query))
    return [term for term in terms if isinstance(term, Exactly)]


def droppable(query: Query) -> list[tuple[Query, Query]]:
    """The query's parts, each with what is left without it. A part is a clause, or a tag of "any of these"."""
    found: list[tuple[Query, Query]] = []
    for clause in clauses(query):
        if _is_combinable(clause) and is_combined(query, Or):
            found += [(tag, dropping(query, tag.name)) for tag in _choices(clause)]
        else:
            found.append((clause, without(query, clause)))
    return found


def including(query: Query, name: str) -> Query:
    """Narrows the query to the tag. A choice that offers it is dropped: `tag:a OR tag:b` becomes `tag:a`."""
    kept = [c for c in clauses(query) if not any(_is(tag, name) for tag in _choices(c))]
    return joined(And, [*kept, Tag(name)])


def widening(query: Query, name: str) -> Query:
    """Adds the tag to those of which any will do."""
    return combining(joined(And, [query, Tag(name)]), Or)


def excluding(query: Query, name: str) -> Query:
    """Leaves out the books with this tag."""
    offered = [c for c in clauses(query) if isinstance(c, Or)]
    kept = dropping(query, name) if any(_is(t, name) for c in offered for t in _choices(c)) else query
    return joined(And, [kept, Not(Tag(name))])


def dropping(query: Query, name: str) -> Query:
    """Removes the tag from the query, whether it was asked for or left out."""
    kept = []
    for clause in clauses(query):
        if choices := _choices(clause):
            if others := [tag for tag in choices if not _is(tag, name)]:
                kept.append(joined(Or, others))
        elif not (isinstance(clause, Not) and _is(clause.part, name)):
            kept.append(clause)
    return joined(And, kept)


def without(query: Query, clause: Query) -> Query:
    return joined(And, [other for other in clauses(query) if other != clause])


def without_status(query: Query) -> Query:
    return joined(And, [clause for clause in clauses(query) if not is_status(clause)])


def without_combinable(query: Query) -> Query:
    return joined(And, [clause for clause in clauses(query) if not _is_combinable(clause)])


def combining(query: Query, kind: type[And] | type[Or]) -> Query:
    """Asks for all, or any, of the included tags, and leaves the rest of the query alone."""
    return joined(And, [joined(kind, combinable(query)), without_combinable(query)])


def is_combined(query: Query, kind: type[And] | type[Or]) -> bool:
    """Whether the query asks for all, or any, of two or more tags."""
    return len(combinable(query)) > 1 and set(clauses(combining(query, kind))) == set(clauses(query))


def is_status(query: Query) -> bool:
    return isinstance(query, Tag) and identity(query.name) in STATUSES


def clauses(query: Query) -> tuple[Query, ...]:
    """The parts that a book must all match."""
    return query.parts if isinstance(query, And) else (query,)


def _is_combinable(clause: Query) -> bool:
    return bool(tags := _choices(clause)) and not any(map(is_status, tags))


def _choices(clause: Query) -> list[Tag]:
    """The tags of a clause that is one tag, or tags joined by OR."""
    parts = clause.parts if isinstance(clause, Or) else (clause,)
    tags = [part for part in parts if isinstance(part, Tag)]
    return tags if len(tags) == len(parts) else []


def _is(query: Query, name: str) -> bool:
    return isinstance(query, Tag) and identity(query.name) == identity(name)
