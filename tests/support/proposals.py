"""Short ways to get proposals, which no job worker works out in this process."""

import re
from html import unescape

from library.importing.files.records import Raw
from library.jobs.runs import Run
from library.journal.reads import read
from library.proposals import store
from tests.support.catalogue import add_many


def add_about(subject, count, **values):
    return add_many(Raw(title=f"{subject} {number}", subjects=[subject], **values) for number in range(count))


def work_out(tag=""):
    """Does the job's work in this process."""
    from library.proposals.job import propose  # It loads scipy, which most tests do without.

    list(propose(Run(), tag))


def proposed_for(book):
    work_out()
    return read(lambda snapshot: store.proposed_for(snapshot, [book]))[book]


def fresh(client, address, tag=""):
    work_out(tag)
    return client.get(address)


def as_sent(page, action="", without=()):
    """What a browser would send for the page, with some boxes unticked."""
    sent = {"shown-action": action} if action else {}
    for tag in re.findall(r"<input [^>]*>", page.text):
        given = dict(re.findall(r'([\w-]+)="([^"]*)"', tag))
        name, value = unescape(given.get("name", "")), unescape(given.get("value", "on"))
        if name == "shown-ticked":
            sent.setdefault(name, []).append(value)
        elif given.get("type") == "hidden" or " checked" in tag:
            sent[name] = value
    return {name: value for name, value in sent.items() if name not in without}


def listed(page):
    return [int(book) for book in re.findall(r'name="books-(\d+)"', page.text)]
