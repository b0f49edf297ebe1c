from urllib.parse import urlencode

import pytest

from library.query.parser import LONGEST_QUERY
from tests.support.connections import answer, get, head, sign_in, stalled


def search(text):
    return f"/?{urlencode({'q': text})}"


def check_the_longest_search(server, letter, session):
    address = search(letter * LONGEST_QUERY)
    assert get(server, address, session | {"Referer": f"http://localhost{address}"}).status == 200
    sign_in_page = get(server, address).headers["Location"]
    assert get(server, sign_in_page).status == 200
    assert sign_in(server, sign_in_page).headers["Location"] == address


@pytest.mark.parametrize("letter", ["я", "\U00020000"])
def test_the_longest_search_works_in_any_script_and_outlasts_signing_in(server, letter):
    check_the_longest_search(server, letter, server.session)


def test_a_longer_search_is_told_so(server):
    assert b"at most 2,000 characters" in get(server, search("я" * 20_000), server.session).read()
    assert b"shorten the search" in get(server, search("я" * 22_000), server.session).read()


def test_headers_are_limited_in_all_as_well_as_each(server):
    with stalled(server, head("GET", "/", {f"X-{n}": "x" * 2**16 for n in range(4)})[:-2]) as connection:
        connection.sendall(b"X-Last: " + b"x" * 2**15)
        assert answer(connection).status == 431
