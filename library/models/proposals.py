from django.db import models


class ScoredTag(models.Model):
    """What the job worked out for one tag. It can be worked out again, so it is in neither the journal nor a backup.

    A new result takes a new row, so the ids tell a process whether its copy is current. The row whose tag is empty
    says only when all tags were last scored.
    """

    tag = models.TextField(unique=True)  # its identity
    spelling = models.TextField()
    inputs = models.TextField()  # the state of the library that it was worked out from
    books = models.BinaryField()  # the ids of those that it is proposed for, ascending, in 32 bits each
    scores = models.BinaryField()  # their log odds, in 16 bits each
    candidates = models.JSONField(default=list)  # for reviewing, the best first: [book, is likely, reason]

    def __str__(self) -> str:
        return f"proposals of {self.spelling}"
