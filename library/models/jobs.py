from django.conf import settings
from django.db import models
from django.utils import timezone


class JobQuerySet(models.QuerySet["Job"]):
    def working(self) -> "JobQuerySet":
        return self.filter(state=Job.State.WORKING)


class Job(models.Model):
    """Work that is done in the background, and how far it is. This table is the queue."""

    class State(models.TextChoices):
        WORKING = "working"  # or waiting for a worker
        DONE = "done"
        STOPPED = "stopped"
        FAILED = "failed"

    account = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.CASCADE)
    kind = models.TextField()  # a name in `KINDS`, in booktags/job_worker.py
    arguments = models.JSONField(default=dict)
    started = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=8, choices=State, default=State.WORKING, db_index=True)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(default=0)
    error = models.TextField(blank=True)
    # What the function needs in order to go on in another process.
    checkpoint = models.JSONField(default=dict)
    # What it has to tell, which unlike the checkpoint outlasts its end.
    report = models.JSONField(default=dict)
    # The name of the worker that runs it, or that it is kept for. Any worker may take a job that has none.
    worker = models.TextField(blank=True)
    # New each time that a worker takes the job. Only its holder can save, so clearing it shuts that worker out.
    lease = models.UUIDField(null=True)
    # Rises while the job's worker is alive.
    heartbeats = models.BigIntegerField(default=0)
    # How often it has lost its worker since it last saved anything.
    retries = models.IntegerField(default=0)

    objects = JobQuerySet.as_manager()

    def __str__(self) -> str:
        return f"job {self.pk}, {self.kind}"

    @property
    def is_working(self) -> bool:
        return self.state == self.State.WORKING
