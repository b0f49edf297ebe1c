"""Clients that write their own HTTP, so that they can stop anywhere."""

import socket
from http.client import HTTPResponse
from urllib.parse import urlencode, urlsplit

from tests.support.installation import PASSWORD

CSRF = "a" * 32
FORM = {"Content-Type": "application/x-www-form-urlencoded", "Cookie": f"csrftoken={CSRF}", "X-CSRFToken": CSRF}


def head(method, path, headers=None, version="1.1"):
    lines = [f"{name}: {value}" for name, value in {"Host": "localhost", **(headers or {})}.items()]
    return "\r\n".join([f"{method} {path} HTTP/{version}", *lines, "", ""]).encode()


def stalled(server, sent):
    """A connection that has sent this much, and takes in next to nothing until it is read."""
    connection = socket.socket()
    connection.settimeout(20)
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**14)
    connection.connect(("127.0.0.1", urlsplit(server.url).port))
    connection.sendall(sent)
    return connection


def answer(connection):
    with connection:
        response = HTTPResponse(connection)
    response.begin()
    return response


def get(server, path, headers=None):
    return answer(stalled(server, head("GET", path, headers)))


def post(server, path, body, headers):
    return answer(stalled(server, head("POST", path, headers | {"Content-Length": len(body)}) + body))


def sign_in(server, path="/accounts/login/", name="owner"):
    return post(server, path, urlencode({"username": name, "password": PASSWORD}).encode(), FORM)


def signed_in(server, name="owner"):
    """The headers of this account's forms."""
    cookies = sign_in(server, name=name).headers.get_all("Set-Cookie")
    session = next(cookie.partition(";")[0] for cookie in cookies if cookie.startswith("sessionid="))
    return FORM | {"Cookie": f"{FORM['Cookie']}; {session}"}
