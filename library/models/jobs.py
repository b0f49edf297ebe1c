from django.conf import settings
from django.db import models
from django.utils import timezone


class JobQuerySet(models.QuerySet["Job"]):
    def working(self) -> "JobQuerySet":
        return self.filter(state=Job.State.WORKING)


class Job(models.Model):
    """Work that is done in the background, and how far it is."""

    class State(models.TextChoices):
        WORKING = "working"  # or waiting for a worker
        DONE = "done"
        STOPPED = "stopped"
        FAILED = "failed"

    account = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.CASCADE)
    kind = models.TextField()  # the dotted path of its function
    arguments = models.JSONField(default=dict)
    started = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=8, choices=State, default=State.WORKING, db_index=True)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(default=0)
    error = models.TextField(blank=True)
    # What the function needs in order to go on in another process.
    bookmark = models.JSONField(default=dict)
    # What it has to tell, which unlike the bookmark outlasts its end.
    report = models.JSONField(default=dict)
    # The id of the one task that may work on the job. Replacing it shuts out whoever has the old one.
    turn = models.UUIDField(null=True)
    # Rises while the job's worker is alive.
    beats = models.BigIntegerField(default=0)
    # How often it has lost its worker since it last saved anything.
    setbacks = models.IntegerField(default=0)

    objects = JobQuerySet.as_manager()

    def __str__(self) -> str:
        return f"job {self.pk}, {self.kind}"

    @property
    def is_working(self) -> bool:
        return self.state == self.State.WORKING
