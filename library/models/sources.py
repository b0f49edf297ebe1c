"""What each source said of its books. `library.operations.sources` reads these tables, and explains them."""

from django.db import models
from django.utils import timezone

from library.models.journal import Change


class Source(models.Model):
    """A list of books that is kept elsewhere, such as Ann's Goodreads shelves. Its files are imported in turn."""

    LOOK_UPS = "open-library"  # the kind of the one source that is no file

    reader = models.CharField(max_length=24)  # whose it is
    kind = models.CharField(max_length=20, blank=True)  # a format's `kind`; empty if an upgrade could not tell

    def __str__(self) -> str:
        return f"source {self.pk}"


class Import(models.Model):
    """One file of a source. It is in effect unless its change is undone."""

    source = models.ForeignKey(Source, on_delete=models.PROTECT, related_name="imports")
    change = models.ForeignKey(Change, null=True, on_delete=models.PROTECT, related_name="+")  # if a book changed
    at = models.DateTimeField(default=timezone.now)
    name = models.TextField()
    format = models.TextField(blank=True)
    options = models.JSONField(default=dict)  # those that someone chose
    headers = models.JSONField(default=list)
    columns = models.JSONField(default=dict)  # field -> the headers that filled it
    groups = models.JSONField(default=dict)  # a group's name -> the headers of the columns that were sent to it
    sorted_tags = models.JSONField(default=dict)  # a tag's identity -> the group that it was put into, as named above
    has_private_shelves = models.BooleanField(default=False)  # Its tags became private ones.
    layout = models.BigIntegerField(default=0)  # a hash of all that decides how its rows are read
    missing = models.JSONField(default=list)  # the ids of the source's books that it lacked

    def __str__(self) -> str:
        return self.name


class SourceRow(models.Model):
    """What one row said in one import, as far as that was news. These are only ever added."""

    imported = models.ForeignKey(Import, on_delete=models.DO_NOTHING, related_name="rows")
    first = models.BigIntegerField(null=True)  # the id of this row's first version, if this is a later one
    book = models.BigIntegerField(db_index=True)  # It may have been deleted or merged since.
    said = models.JSONField(default=dict)  # null for what the row took back
    unsaid = models.JSONField(default=list)  # the keys that earlier versions have, and that this neither had nor took
    fingerprint = models.BigIntegerField(default=0)  # of the row as it stood in the file
    is_complete = models.BooleanField(default=False)  # Nothing was left out, so the same row need not be read again.
    is_inferred = models.BooleanField(default=False)  # An upgrade took it from History, and the file may differ.

    def __str__(self) -> str:
        return f"a row about book {self.book}"
