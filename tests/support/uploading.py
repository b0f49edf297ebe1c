"""Imports through a running server's pages, as a browser without JavaScript does."""

import html
import re
from urllib.parse import urlencode

from tests.support.connections import get, post
from tests.support.installation import eventually


def start_import(server, session, json_lines):
    """Returns the address of the upload's page."""
    part = f'--b\r\nContent-Disposition: form-data; name="file"; filename="books.jsonl"\r\n\r\n{json_lines}\r\n--b--'
    sent = post(server, "/import/", part.encode(), session | {"Content-Type": "multipart/form-data; boundary=b"})
    address = sent.headers["Location"]
    page = _page_with("has been saved yet", server, session, address)
    form = {"action": "import", "shown": html.unescape(re.search('name="shown" value="(.*?)"', page)[1])}
    form |= dict(re.findall(r'(?s)<select name="([\w-]+)"(?:(?!</select>).)*?value="([^"]*)" selected', page))
    assert post(server, address, urlencode(form).encode(), session).status == 302
    return address


def finished(server, session, address):
    """Waits for the import's end, and returns the figures on its page and its change."""
    page = _page_with("See the books", server, session, address)
    figures = [int(figure.replace(",", "")) for figure in re.findall(r"<dd>([\d,]+)</dd>", page)]
    return figures, int(re.search(r'change:(\d+)">See the books', page)[1])


def _page_with(words, server, session, address):
    return eventually(lambda: words in (page := get(server, address, session).read().decode()) and page, 120)
