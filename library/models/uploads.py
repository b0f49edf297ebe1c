"""A file that was uploaded for import: its content, its options, and how far its preview or import has come."""

import json
from typing import Any

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from library.models.jobs import Job
from library.models.journal import Change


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
    findings = models.JSONField(default=dict)
    error = models.TextField(blank=True)  # why the file was refused
    job = models.ForeignKey(Job, null=True, on_delete=models.SET_NULL, related_name="+")  # the latest
    # The row outlives its file, so that a second press of Stop gets the same answer.
    discarded = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("upload", args=[self.pk])

    @property
    def is_working(self) -> bool:
        return self.step in self.WORKING and self.job is not None and self.job.is_working

    @property
    def status(self) -> str:
        """The step, unless its job ended without finishing it."""
        return self.Step.STOPPED if self.step in self.WORKING and not self.is_working else self.step

    @property
    def previewed_with(self) -> str:
        """The options of the finished preview as text, or nothing if there is none to import."""
        has_preview = self.findings.keys() >= {"format", "columns"} and self.step != self.Step.REFUSED
        return json.dumps(self.options, sort_keys=True) if has_preview else ""

    @property
    def change(self) -> Change | None:
        """The change that holds what has been imported so far."""
        return Change.objects.filter(pk=self.findings.get("change") or 0).first()

    def findings_of(self, *names: str) -> dict[str, Any]:
        return {name: self.findings[name] for name in names if name in self.findings}


class UploadPiece(models.Model):
    """A few megabytes of an upload's content."""

    upload = models.ForeignKey(Upload, on_delete=models.CASCADE, related_name="pieces")
    content = models.BinaryField()

    def __str__(self) -> str:
        return f"a piece of upload {self.upload_id}"
