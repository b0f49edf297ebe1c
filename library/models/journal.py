"""The journal's tables. `library.journal` explains how they are used, and alone writes changes to them."""

import secrets
from functools import partial

from django.conf import settings
from django.db import models
from django.utils import timezone

DEFAULT_NAME = "Booktags"
LONGEST_NAME = 60
# A partial, so that a migration can name this default without importing it.
new_token = partial(secrets.token_hex, 12)


class Catalogue(models.Model):
    """The one row that says where the journal ends. Locking it is the catalogue's write lock."""

    token = models.CharField(max_length=24, default=new_token)
    revision = models.BigIntegerField(default=0)
    stamp = models.CharField(max_length=24, blank=True)
    # Ids are never used twice, so that old links and history cannot lead to another book.
    highest_book = models.BigIntegerField(default=0)
    # Changes with a Link, so that each process can keep them all in memory. To renew cached pages, it also changes
    # with the accounts' names and the installation's.
    links_stamp = models.CharField(max_length=24, default=new_token)
    # Whose readings the command line means. The first administrator's account takes this name.
    owner_reader = models.CharField(max_length=24, default=new_token)
    setup_token = models.CharField(max_length=24, blank=True)
    # What the installation is called, if not DEFAULT_NAME. Every page reads this row anyway.
    name = models.CharField(max_length=LONGEST_NAME, blank=True)

    def __str__(self) -> str:
        return f"catalogue at revision {self.revision}"


class Change(models.Model):
    """One thing that someone did, made of one or more entries."""

    class Kind(models.TextChoices):
        EDIT = "edit"
        IMPORT = "import"
        ORGANISING = "organising"  # merged tags, aliases, nesting, shelves, rules, blocks and dismissals
        LOOK_UP = "look-up"
        GUESS = "guess"  # proposals that were accepted unseen
        UNDO = "undo"

    at = models.DateTimeField(default=timezone.now, db_index=True)
    account = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.SET_NULL)
    # Kept as text too, so that history outlives an account. Empty for the command line.
    username = models.CharField(max_length=150, blank=True, db_index=True)
    kind = models.CharField(max_length=16, choices=Kind)
    summary = models.TextField()
    books = models.BigIntegerField(default=0)
    undoes = models.OneToOneField("self", null=True, on_delete=models.DO_NOTHING, related_name="+")
    # The reader who alone may know of it, if it changed nothing but their private tags or notes.
    private_to = models.CharField(max_length=24, blank=True)
    # These tell when the form that made this change is sent again.
    form_page = models.CharField(max_length=64, blank=True, db_index=True)
    form_content = models.CharField(max_length=64, blank=True)

    def __str__(self) -> str:
        return self.summary


class Entry(models.Model):
    """A small part of a change, which Redis applies in one call. `library.journal.entries` makes these."""

    revision = models.BigIntegerField(primary_key=True)
    # Random, so that equal stamps mean an equal history, which equal revisions do not after a restore.
    stamp = models.CharField(max_length=24, default=new_token)
    change = models.ForeignKey(Change, on_delete=models.PROTECT, related_name="entries")
    first_book = models.BigIntegerField(null=True)
    last_book = models.BigIntegerField(null=True)
    books = models.TextField(blank=True)  # ids between spaces: " 4 7 "
    tagging = models.JSONField(default=dict)
    records = models.JSONField(default=dict)

    class Meta:
        indexes = [models.Index(fields=["first_book", "last_book"], name="entry_by_books")]

    def __str__(self) -> str:
        return f"revision {self.revision}"


class Link(models.Model):
    """A pair of texts that organises tags or books. Only library.journal saves these, so each change can be undone."""

    class Kind(models.TextChoices):
        ALIAS = "alias"  # an old name -> its tag
        PARENT = "parent"  # a tag -> a tag that it is nested under
        SHELF = "shelf"  # a name -> its query
        DIFFERENT_TAGS = "distinct", "Distinct"  # two tags that look alike but are not duplicates
        RULE = "rule"  # a tag -> a query whose books get it
        BLOCKED = "blocked"  # a tag that no import or proposal may bring -> nothing
        REJECTED = "rejected"  # a tag -> the id of a book that it was proposed for in vain
        GROUP = "group"  # a group's name -> its settings, as words
        GROUPED = "grouped"  # a tag -> its group's name, or nothing for a starter that was taken out of its own
        MEANING = "meaning"  # a tag -> a line that says what the owner means by it
        MERGED = "merged"  # the id of a book that is gone -> that of the book that it was merged into
        DIFFERENT_BOOKS = "apart", "Apart"  # the ids of two books that only look alike, the lower first

    kind = models.CharField(max_length=8, choices=Kind)
    source = models.TextField()
    target = models.TextField()

    def __str__(self) -> str:
        return f"{self.kind}: {self.source} -> {self.target}"
