import pytest
from django.core.exceptions import ImproperlyConfigured

from booktags import environment


@pytest.mark.parametrize(
    ("value", "parts"),
    [
        ("", ("", "", "")),
        ("/books/me@home", ("/books/me@home", "", "")),
        ("http://ann:a%2Fb@host:8080/#My_Books", ("http://host:8080/#My_Books", "ann", "a/b")),
        ("https://host/calibre", ("https://host/calibre/", "", "")),
    ],
)
def test_the_password_is_taken_out_of_the_address(monkeypatch, value, parts):
    monkeypatch.setenv("BOOKTAGS_CALIBRE", value)
    assert environment.calibre() == parts


@pytest.mark.parametrize("value", ["ann:s3cret@host", "http://ann:1#s3cret@host", "http://ann:s3cret/@host", "ftp://h"])
def test_an_unclear_address_is_refused_and_not_repeated(monkeypatch, value):
    monkeypatch.setenv("BOOKTAGS_CALIBRE", value)
    with pytest.raises(ImproperlyConfigured, match="Set BOOKTAGS_CALIBRE") as raised:
        environment.calibre()
    assert "s3cret" not in str(raised.value)
