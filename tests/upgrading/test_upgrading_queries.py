import pytest

from library.migrations._version_1.queries import renamed_query

NEW_NAMES = {"a": "b", "x y": 'say "z"', "long": "l" * 1999}


@pytest.mark.parametrize(
    ("query", "renamed"),
    [
        ("", ""),
        ("-tag:a (tag:c OR year:-5..10)", "-tag:b (tag:c OR year:-5..10)"),
        ('-(tag:"x y" is:untagged) OR "OR"', r'-(tag:"say \"z\"" is:untagged) OR "OR"'),
        ("dune (tag:a OR tag:b)", "dune tag:b"),
        ('a title:"tag:a" "tag:a"', 'a title:"tag:a" "tag:a"'),
        ("tag:a tag:long", "tag:a tag:long"),
    ],
)
def test_only_tags_are_renamed_and_only_if_the_query_still_fits(query, renamed):
    assert renamed_query(query, lambda name: NEW_NAMES.get(name, name)) == renamed
