import pytest
from hypothesis import given
from hypothesis import strategies as st

from library import text
from library.query import refining
from library.query.parser import QueryError, parse
from library.query.tree import (
    EVERYTHING,
    And,
    DateRange,
    Exactly,
    Isbn,
    Not,
    Or,
    Range,
    Tag,
    Theirs,
    Unrated,
    Untagged,
    Words,
    joined,
)

a, b, c = Words("a"), Words("b"), Words("c")


@pytest.mark.parametrize(
    ("typed", "query"),
    [
        ("  ", EVERYTHING),
        ("tag:business", Tag("business")),
        ('Tag:"science  fiction"', Tag("science fiction")),
        ("tag:“science fiction”", Tag("science fiction")),
        (r'tag:"a \"b\" \\ c"', Tag('a "b" \\ c')),
        ("tag:C++", Tag("C++")),
        ("tag:a:b", Tag("a:b")),
        ('author:"le guin"', Words("le guin", "author")),
        ("isbn:0-441-17271-7", Isbn("9780441172719")),
        ("year:1960..1979", Range("year", 1960, 1979)),
        ("year:-700", Range("year", -700, -700)),
        ("year:..-1", Range("year", None, -1)),
        ("rating:4.5..", Range("rating", 4.5, None)),
        ("added:2024-03..", DateRange("2024-03", "")),
        ("is:untagged", Untagged()),
        ("a OR b c", Or((a, And((b, c))))),
        ("NOT a AND b", And((Not(a), b))),
        ("-(a OR b) c", And((Not(Or((a, b))), c))),
        ("a or b", And((a, Words("or"), b))),
        ("ORWELL NOTES", And((Words("ORWELL"), Words("NOTES")))),
        ("a - b", And((a, Words("-"), b))),
        ("sci-fi", Words("sci-fi")),
        ("Year: a", And((Words("Year:"), a))),
        ("pages:..300", Range("pages", None, 300)),
        ("read:2019-06..2020", DateRange("2019-06", "2020", "read")),
        ('review:"a b"', Words("a b", "review")),
        ("is:Unrated", Unrated()),
        ('author:="Henry James"', Exactly("author", "Henry James")),
        ("Series:=“Dune”", Exactly("series", "Dune")),
        ("series:=Dune", Exactly("series", "Dune")),
        ("@Ann:To-Read", Theirs("Ann", Tag("to-read"))),
        ("@ann:read", Theirs("ann", Tag("read"))),
        ("@ann:tag:read", Theirs("ann", Tag("read"))),
        ("@ann:read:2019", Theirs("ann", DateRange("2019", "2019", "read"))),
        ("-@é.b+c-d_e@f.org:rating:4..", Not(Theirs("é.b+c-d_e@f.org", Range("rating", 4, None)))),
        ('(@ann:review:"a b")', Theirs("ann", Words("a b", "review"))),
        ("@ann:is:unrated", Theirs("ann", Unrated())),
        # What only looks like one of these is words, typed or as a shelf of the first release has it.
        ("@home", Words("@home")),
        ("@home: a", And((Words("@home:"), a))),
        ("@ann:matrix.org", Words("@ann:matrix.org")),
        ("Series: a", And((Words("Series:"), a))),
        ("a series: b read: c", And((a, Words("series:"), b, Words("read:"), c))),
        ('"@ann:to-read" "series:a"', And((Words("@ann:to-read"), Words("series:a")))),
        ("author:=a", Words("=a", "author")),
        ('author:= "a b"', And((Words("=", "author"), Words("a b")))),
    ],
)
def test_text_parses_to_its_meaning(typed, query):
    assert parse(typed) == parse(str(query)) == query


@pytest.mark.parametrize(
    ("typed", "position", "words"),
    [
        ("a (b c", 2, "never closed"),
        ("a b)", 3, "never opened"),
        ('a tag:"b', 6, "quotation mark"),
        ("a OR", 2, "missing after"),
        ("OR a", 0, "missing before"),
        ("a AND OR b", 6, "missing before"),
        ("()", 1, "missing before"),
        ("a tag: b", 2, "needs a value"),
        ('a ""', 2, "nothing between"),
        ("year:soon", 0, "number or a range"),
        ("rating:4+", 0, r"rating:4\.\. "),
        ("year:2000..1990", 0, "lower number"),
        ("added:2024-13", 0, "a month, a day"),
        ("\ud800", 0, "control character"),
        ("a is:blue", 2, "untagged"),
        ("read:lately", 0, "read:2019"),
        ("a @ann:year:1965", 2, "takes a status"),
        ("@ann:tag:poetry", 0, "takes a status"),
        ("@ann:rating:", 0, "needs a value"),
        ('notes:="a"', 0, "takes no “=”"),
        ('author:=""', 0, "needs a value"),
        ("isbn:9780441172710", 0, "not a valid ISBN"),
        ("(" * 13 + "a" + ")" * 13, 12, "nest at most"),
        ("a " * 65, 128, "at most 64 terms"),
        ("a" * 2001, 2000, "at most 2,000 characters"),
    ],
)
def test_a_malformed_query_points_at_the_place(typed, position, words):
    with pytest.raises(QueryError, match=words) as raised:
        parse(typed)
    assert raised.value.position == position


names = st.text(st.sampled_from('ab OR-"\\():“”é+=@'), min_size=1).map(text.one_line).filter(bool)
queries = st.recursive(
    st.builds(Tag, names)
    | st.builds(Words, names, st.sampled_from([None, "title", "author", "series", "review"]))
    | st.builds(Exactly, st.sampled_from(["author", "series"]), names)
    | st.builds(Theirs, st.text("aÉ@.+-_", min_size=1), st.builds(Words, names, st.just("review"))),
    lambda inner: (
        inner.filter(lambda part: not isinstance(part, Not)).map(Not)
        | st.builds(joined, st.sampled_from([And, Or]), st.lists(inner, min_size=1, max_size=3))
    ),
    max_leaves=8,
)


@given(queries)
def test_a_query_prints_as_text_that_parses_back(query):
    assert parse(str(query)) == query


PIECES = [*'a -"()\\:“=\x00', "OR", "NOT ", "tag:", "year:", "..", "1", "@a:", "read", "review:", "series:"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_parses_or_is_explained(typed):
    try:
        query = parse(typed)
    except QueryError as error:
        assert 0 <= error.position <= len(typed)
    else:
        assert parse(str(query)) == query


@pytest.mark.parametrize(
    ("typed", "change", "argument", "result"),
    [
        ("dune", refining.including, "a b", 'dune tag:"a b"'),
        ("x OR y", refining.including, "a", "(x OR y) tag:a"),
        ("tag:a OR tag:b", refining.including, "A", "tag:A"),
        ("tag:a", refining.excluding, "b", "tag:a -tag:b"),
        ("tag:a OR tag:b", refining.excluding, "b", "tag:a -tag:b"),
        ("x tag:a -tag:b", refining.dropping, "B", "x tag:a"),
        ("x (tag:a OR tag:b)", refining.dropping, "a", "x tag:b"),
        ("tag:a", refining.dropping, "a", ""),
        ("tag:a x tag:b -tag:c", refining.combining, Or, "(tag:a OR tag:b) x -tag:c"),
        ("(tag:a OR tag:b) x", refining.combining, And, "tag:a tag:b x"),
    ],
)
def test_one_click_changes_just_its_part(typed, change, argument, result):
    assert str(change(parse(typed), argument)) == result
