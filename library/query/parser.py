"""Turns a typed search into a query, or says where it is wrong."""

import re
from functools import cache, lru_cache
from pathlib import Path

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken

from library import fields, text
from library.errors import InvalidInput
from library.fields.field import Field, Kind
from library.query import tree
from library.query.tree import And, DateRange, Isbn, Not, Or, Query, Range, Tag, Term, Words
from library.text.tags import PRIVATE, STATUSES, identity

LONGEST_QUERY = 2000
MOST_TERMS = 64
DEEPEST_NESTING = 12

_DATE = r"[0-9]{4}(?:-(?:0[1-9]|1[0-2])(?:-(?:0[1-9]|[12][0-9]|3[01]))?)?"
_DATES = re.compile(rf"({_DATE})?(\.\.)?(?(2)({_DATE})?)")
_EXAMPLES = {
    "tag": 'tag:poetry or tag:"science fiction"',
    "my": 'my:favourites or my:"gift ideas"',
    "group": "group:Genre",
    **{term: field.search for term, field in fields.SEARCHED.items()},
    "read": "read:2019 or read:2019-06..2020",
    "review": "review:gripping",
    "is": "is:untagged",
    "change": "change:12",
}
# With nothing after the colon these are a mistake. Any other name is then a word, as in "the complete series: part 2".
_NEED_A_VALUE = ("tag", "title", "author", "isbn", "year", "rating", "added", "is", "change")
_EXACT = [term for term, field in fields.SEARCHED_BY_WORDS.items() if field.kind is not Kind.TEXT]
_STATES: dict[str, Term] = {"untagged": tree.Untagged(), "unrated": tree.Unrated(), "guessed": tree.Guessed()}
_THEIRS = re.compile(rf"@([\w.@+-]+):((?ai:{'|'.join(STATUSES)}|(?:{'|'.join(tree.TERM_NAMES)}):.*))", re.DOTALL)


class QueryError(InvalidInput):
    def __init__(self, problem: str, position: int, length: int = 1) -> None:
        super().__init__(f"{problem} (at character {position + 1}).")
        self.position = position
        self.end = position + length


@lru_cache(maxsize=256)  # Paging, live pages and shelves ask the same again.
def parse(typed: str) -> Query:
    if len(typed) > LONGEST_QUERY:
        raise QueryError(f"A search can have at most {LONGEST_QUERY:,} characters", LONGEST_QUERY)
    if typed != text.storable(typed):
        position = next(i for i, character in enumerate(typed) if not text.storable(character))
        raise QueryError("There is an invisible control character here: delete it", position)
    if not typed.strip():
        return tree.EVERYTHING
    parser = _grammar().parse_interactive(typed)
    open_brackets: list[Token] = []
    terms, last = 0, None
    try:
        for last in parser.iter_parse():
            terms += last.type == "TERM"
            if terms > MOST_TERMS:
                raise _error(f"A search can have at most {MOST_TERMS} terms", last)
            if last.type == "_OPEN":
                open_brackets.append(last)
            elif last.type == "_CLOSE":
                if not open_brackets:
                    raise _error("This bracket was never opened", last)
                open_brackets.pop()
            if len(open_brackets) > DEEPEST_NESTING:
                raise _error(f"Brackets can nest at most {DEEPEST_NESTING} deep", last)
        query: Query = parser.feed_eof(last)
    except UnexpectedCharacters as error:
        raise QueryError("This quotation mark is never closed", error.pos_in_stream or 0) from None
    except UnexpectedToken as error:
        if error.token.type != "$END":
            raise _error(f"Something to search for is missing before “{error.token}”", error.token) from None
        if open_brackets:
            raise _error("This bracket is never closed", open_brackets[-1]) from None
        raise _error(f"Something to search for is missing after “{last}”", error.token) from None
    return query


class _Builder(Transformer[Token, Query]):
    def any_of(self, parts: list[Query]) -> Query:
        return tree.joined(Or, parts)

    def all_of(self, parts: list[Query]) -> Query:
        return tree.joined(And, parts)

    def negation(self, parts: list[Query]) -> Query:
        return parts[0].part if isinstance(parts[0], Not) else Not(parts[0])

    def term(self, tokens: list[Token]) -> Query:
        token = tokens[0]
        try:
            return _their_term(*theirs.groups()) if (theirs := _THEIRS.fullmatch(token)) else _simple_term(token)
        except InvalidInput as error:
            raise _error(str(error).removesuffix("."), token) from None


def _their_term(account: str, typed: str) -> tree.Theirs:
    term = _simple_term(typed) if ":" in typed else Tag(typed)
    if isinstance(term, Tag) and identity(term.name) in STATUSES:
        return tree.Theirs(account, Tag(identity(term.name)))
    if not tree.is_personal(term):
        raise InvalidInput(
            "An account's name takes a status or a part of a reading, as in @ann:to-read or @ann:rating:5"
        )
    return tree.Theirs(account, term)


def _simple_term(typed: str) -> Term:
    if typed.endswith('"*') or (typed.endswith("”*") and "“" in typed):  # "left ha"* is "left ha*"
        term = _simple_term(typed[:-1])
        return Words(f"{term.text}*", term.field) if isinstance(term, Words) else term
    name, colon, value = typed.partition(":")
    field = name.lower()
    # "Dune: Messiah" and "The Lost Year: A Memoir" are titles, not fields.
    if not colon or field not in tree.TERM_NAMES or (not value and name not in _NEED_A_VALUE):
        field, value = "", typed
    # Shelves can hold `author:=x` and `title:=x` as searches for words, so there the quotes are needed.
    is_exact = bool(field) and value.startswith(('="', "=“") if field in _NEED_A_VALUE else "=")
    value = _unquoted(value[1:] if is_exact else value)
    if not value:
        raise InvalidInput(
            f"“{field}:” needs a value right after it, as in {_EXAMPLES[field]}"
            if field
            else "There is nothing between these quotation marks"
        )
    if is_exact and field not in _EXACT:
        raise InvalidInput(f"“{field}:” takes no “=”: write it as in {_EXAMPLES[field]}")
    return tree.Exactly(field, value) if is_exact else _term(field, value)


def _term(field: str, value: str) -> Term:
    if field == "tag":
        return Tag(value)
    if field == "my":
        return Tag(PRIVATE + value)
    if field == "group":
        return tree.InGroup(value)
    if field in fields.SEARCHED:
        return _field_term(fields.SEARCHED[field], value)
    if field == "read":
        return _dates(field, value)
    if field == "review":
        return Words(value, field)
    if field == "is":
        if value.lower() not in _STATES:
            raise InvalidInput("Only “untagged”, “unrated” or “guessed” can follow “is:”")
        return _STATES[value.lower()]
    if field == "change":
        if not re.fullmatch("[0-9]{1,15}", value):
            raise InvalidInput(f"“change:” takes the number of a change, as in {_EXAMPLES[field]}")
        return tree.ChangedBy(int(value))
    return Words(value)


def _field_term(field: Field, value: str) -> Term:
    if field.kind.has_words:
        return Words(value, field.term)
    if field.kind.is_number:
        return _range(field, value)
    if field.kind is Kind.DATE:
        return _dates(field.term, value)
    if not (digits := field.rule(value)):
        raise InvalidInput(f"“{field.term}:” takes an ISBN, as in {field.search}")
    return Isbn(digits)


def _range(field: Field, value: str) -> Range:
    match = _range_pattern(field.digits).fullmatch(value)
    if not match or not (match[1] or match[3]):
        raise InvalidInput(f"“{field.term}:” takes a number or a range, as in {field.search}")
    low, high = (float(end.replace(",", ".")) if end else None for end in (match[1], match[3]))
    if low is not None and high is not None and low > high:
        raise InvalidInput("A range runs from the lower number to the higher")
    return Range(field.term, low, high if match[2] else low)


@cache
def _range_pattern(digits: int) -> re.Pattern[str]:
    number = rf"-?[0-9]{{1,{digits}}}(?:[.,][0-9]{{1,2}})?"
    return re.compile(rf"({number})?(\.\.)?(?(2)({number})?)")


def _dates(field: str, value: str) -> DateRange:
    match = _DATES.fullmatch(value)
    if not match or not (match[1] or match[3]):
        raise InvalidInput(f"“{field}:” takes a year, a month, a day or a range, as in {_EXAMPLES[field]}")
    dates = DateRange(match[1] or "", (match[3] if match[2] else match[1]) or "", field)
    if dates.bounds[0] > dates.bounds[1]:
        raise InvalidInput("A range runs from the earlier date to the later")
    return dates


def _unquoted(value: str) -> str:
    if value.startswith('"'):
        value = re.sub(r'\\(["\\])', r"\1", value[1:-1])
    elif value.startswith("“"):
        value = value[1:-1]
    return text.one_line(value)


def _error(problem: str, token: Token) -> QueryError:
    start = token.start_pos or 0
    return QueryError(problem, start, max(1, (token.end_pos or 0) - start))


@cache
def _grammar() -> Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text("utf-8")
    return Lark(
        grammar.replace("TERM_NAMES", "|".join(tree.TERM_NAMES)), parser="lalr", lexer="basic", transformer=_Builder()
    )
