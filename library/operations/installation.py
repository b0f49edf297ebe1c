"""Naming the installation."""

from library import tags
from library.book_fields import rules
from library.journal.head import write_lock
from library.models import Catalogue
from library.models.journal import LONGEST_NAME, new_token


def clean_name(typed: str) -> str:
    """The name as one line, which is empty if nothing of it would show."""
    return rules.line("name", longest=LONGEST_NAME)(tags.visible(typed))


def name_installation(typed: str) -> None:
    """Sets the name, or goes back to the default for an empty one. The new stamp renews every cached page."""
    with write_lock():
        Catalogue.objects.update(name=clean_name(typed), links_stamp=new_token())
