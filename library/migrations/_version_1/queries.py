"""Renames the tags in a shelf's query. Release 0.1.0 stored a query as it printed it, so only that form is read."""

import re
from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

from library.migrations._version_1.tags import one_line

NewName = Callable[[str], str]
LONGEST_QUERY = 2000
_TOKEN = re.compile(r'[-()]|(?:[a-z]+:)?"(?:\\.|[^"\\])*"|[^\s()"]+')
_NEEDS_NO_QUOTES = re.compile(r'(?!(?:[^\W\d_]\.|AND|OR|NOT)$)[^\s()"“”\\:=-][^\s()"“”\\:]*')


class Node(NamedTuple):
    kind: str  # "and", "or", "not", "tag", or "term" for any other term
    parts: tuple["Node", ...] = ()
    text: str = ""  # a tag's name, or another term as it was written


def renamed_query(query: str, new_name: NewName) -> str:
    """The query with each tag under its new name. It stays as it is if that would make it too long to search for."""
    old = _any_of(deque(_TOKEN.findall(query)))
    new = _renamed(old, new_name)
    return query if new == old or len(_printed(new)) > LONGEST_QUERY else _printed(new)


def _any_of(tokens: deque[str]) -> Node:
    choices: list[list[Node]] = [[]]
    while tokens and (token := tokens.popleft()) != ")":
        if token == "OR":
            choices.append([])
        else:
            choices[-1].append(_item(token, tokens))
    return _joined("or", (_joined("and", items) for items in choices))


def _item(token: str, tokens: deque[str]) -> Node:
    if token == "(":
        return _any_of(tokens)
    if token == "-":
        part = _item(tokens.popleft(), tokens)
        return part.parts[0] if part.kind == "not" else Node("not", (part,))
    if not token.startswith("tag:"):
        return Node("term", text=token)
    name = token.removeprefix("tag:")
    return Node("tag", text=one_line(re.sub(r'\\(["\\])', r"\1", name[1:-1]) if name.startswith('"') else name))


def _joined(kind: str, parts: Iterable[Node]) -> Node:
    """Flattens nested groups of the same kind and drops repeats."""
    unique = tuple(dict.fromkeys(inner for part in parts for inner in (part.parts if part.kind == kind else [part])))
    return unique[0] if len(unique) == 1 else Node(kind, unique)


def _renamed(node: Node, new_name: NewName) -> Node:
    parts = tuple(_renamed(part, new_name) for part in node.parts)
    if node.kind in ("and", "or"):
        return _joined(node.kind, parts)
    return Node(node.kind, parts, new_name(node.text) if node.kind == "tag" else node.text)


def _printed(node: Node) -> str:
    if node.kind == "or":
        return " OR ".join(map(_printed, node.parts))
    if node.kind == "and":
        return " ".join(f"({_printed(part)})" if part.kind == "or" else _printed(part) for part in node.parts)
    if node.kind == "not":
        (part,) = node.parts
        return f"-({_printed(part)})" if part.parts else f"-{_printed(part)}"
    if node.kind == "term":
        return node.text
    escaped = re.sub(r'["\\]', r"\\\g<0>", node.text)
    return f"tag:{node.text}" if _NEEDS_NO_QUOTES.fullmatch(node.text) else f'tag:"{escaped}"'
