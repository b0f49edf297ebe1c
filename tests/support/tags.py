"""Deleting a tag with the function that the page for cleaning tags runs, without its preview."""

from functools import partial

from library.journal.writes import write
from library.operations import tags


def delete_tag(account, name):
    return write(account, partial(tags.delete, names=[name]))
