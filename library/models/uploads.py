from datetime import timedelta

from django.conf import settings
from django.db import models
from django.utils import timezone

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


class UploadPiece(models.Model):
    upload = models.ForeignKey(Upload, on_delete=models.CASCADE, related_name="pieces")
    content = models.BinaryField()

    def __str__(self) -> str:
        return f"a piece of upload {self.upload_id}"
