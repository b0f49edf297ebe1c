import json
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone

from library.models.journal import Change

# A working process touches its upload every second, unless it is waiting for the write lock.
GIVEN_UP_AFTER = timedelta(seconds=40)


class Upload(models.Model):
    """A file on its way in from a browser. It is kept in SQL so that any app server can carry on with it."""

    class Step(models.TextChoices):
        PREVIEWING = "previewing"
        PREVIEWED = "previewed"
        REFUSED = "refused"
        IMPORTING = "importing"
        STOPPED = "stopped"
        IMPORTED = "imported"

    WORKING = (Step.PREVIEWING, Step.IMPORTING)

    account = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE)
    name = models.TextField()
    step = models.CharField(max_length=12, choices=Step, default=Step.STOPPED)
    touched = models.DateTimeField(default=timezone.now)
    options = models.JSONField(default=dict)
    rows_done = models.BigIntegerField(default=0)
    rows = models.BigIntegerField(default=0)
    findings = models.JSONField(default=dict)
    error = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/import/{self.pk}/"

    @property
    def is_working(self) -> bool:
        return self.step in self.WORKING and timezone.now() - self.touched < GIVEN_UP_AFTER

    @property
    def previewed_with(self) -> str:
        """The options of the finished preview as text, or nothing if there is none to import."""
        has_preview = "format" in self.findings and self.step != self.Step.REFUSED
        return json.dumps(self.options, sort_keys=True) if has_preview else ""

    @property
    def change(self) -> Change | None:
        """The change that holds what has been imported so far."""
        return Change.objects.filter(pk=self.findings.get("change") or 0).first()

    def findings_of(self, *names: str) -> dict[str, Any]:
        return {name: self.findings[name] for name in names if name in self.findings}


class UploadPiece(models.Model):
    upload = models.ForeignKey(Upload, on_delete=models.CASCADE, related_name="pieces")
    content = models.BinaryField()

    def __str__(self) -> str:
        return f"a piece of upload {self.upload_id}"
