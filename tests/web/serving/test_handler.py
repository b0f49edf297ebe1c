from booktags.serving.handler import _environ


def environ(headers, peer="127.0.0.1"):
    scope = {"method": "GET", "raw_path": b"/", "query_string": b"", "http_version": "1.1", "scheme": "http"}
    return _environ(scope | {"server": ("127.0.0.1", 8000), "client": (peer, 50000), "headers": headers})


def test_repeated_headers_are_joined_and_an_underscore_does_not_pass_for_a_dash():
    cookies = [(b"cookie", b"a=1"), (b"cookie", b"b=2")]
    given = environ([*cookies, (b"x-forwarded-for", b"10.0.0.1"), (b"x_forwarded_for", b"10.0.0.2")])
    assert (given["HTTP_COOKIE"], given["HTTP_X_FORWARDED_FOR"]) == ("a=1; b=2", "10.0.0.1")


def test_only_a_proxy_on_this_machine_can_say_https_without_a_setting():
    headers = [(b"x-forwarded-proto", b"https")]
    assert [environ(headers, peer)["wsgi.url_scheme"] for peer in ("::1", "192.168.1.9")] == ["https", "http"]
