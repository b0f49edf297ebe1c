"""What a language model said about books. It is evidence for proposals, and tags nothing."""

from django.db import models
from django.utils import timezone

from library.models.journal import new_token


class LlmAnswer(models.Model):
    """The usable lines of one reply. Rows are only ever added, and a later one overrules an earlier."""

    at = models.DateTimeField(default=timezone.now)
    # Random, so that it tells this row from one with the same id before a restore.
    stamp = models.CharField(max_length=24, default=new_token)
    model = models.TextField(blank=True)  # empty for a pasted answer
    revision = models.BigIntegerField()  # the journal's, which says what the tags' names meant
    asked = models.JSONField()  # the tags that it could choose among
    is_for_one_tag = models.BooleanField(default=False)
    books = models.JSONField()  # [[book id, [places in `asked`], or null if it did not know the book], …]

    def __str__(self) -> str:
        return f"answer {self.pk}"
