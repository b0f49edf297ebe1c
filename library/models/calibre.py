"""The Calibre library that the catalogue stays in step with. `library.calibre` explains how."""

from django.db import models

from library.models.sources import Source


class CalibreLibrary(models.Model):
    """What was chosen for the library, and how its last sync went. There is at most one."""

    address = models.TextField(blank=True)  # the setting that the choices were made for, which has no password
    name = models.TextField(blank=True)
    source = models.ForeignKey(Source, null=True, on_delete=models.PROTECT, related_name="+")
    is_sending = models.BooleanField(default=False)
    columns = models.JSONField(default=dict)  # label -> header, of the columns that tags can be sent to
    chosen_columns = models.JSONField(default=dict)  # a group's identity -> [a label, the group's tags then]
    conflicts = models.JSONField(default=list)  # the latest first: [source id, field, example, day]
    lease = models.UUIDField(null=True)  # of the one sync that may save or send
    tried = models.DateTimeField(null=True)
    reached = models.DateTimeField(null=True)
    problem = models.TextField(blank=True)  # why the last sync failed
    is_another = models.BooleanField(default=False)  # That was since the address gave another library.
    outcome = models.TextField(blank=True)  # of the last sync that changed anything
    newest_change = models.DateTimeField(null=True)  # by Calibre's clock, as of the last import
    followed = models.TextField(blank=True)  # a stamp of the library and its imports, as of the last import
    settled = models.TextField(blank=True)  # a stamp of both sides, as of when nothing was left to send

    def __str__(self) -> str:
        return self.name


class CalibreBook(models.Model):
    """A book that the library had when it was last read. Together they tell it from another library."""

    name = models.CharField(max_length=255, unique=True)  # its source id
    number = models.BigIntegerField()  # Calibre's
    sent = models.JSONField(null=True)  # the tags that we may have changed there, until they are read back

    def __str__(self) -> str:
        return self.name
