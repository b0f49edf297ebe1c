"""The books' embeddings, which proposals and similar books use."""

from django.db import models


class Embedding(models.Model):
    """A book's vector from the sentence model. It can be made again, so it is in neither the journal nor a backup.

    A new vector takes a new row, saved under the write lock, so that a process can load just the rows after its last.
    """

    book = models.BigIntegerField(unique=True)
    revision = models.BigIntegerField()  # the book's, when it was last looked at
    model = models.CharField(max_length=16)
    digest = models.CharField(max_length=16)  # of the text that was embedded
    vector = models.BinaryField()

    def __str__(self) -> str:
        return f"embedding of book {self.book}"
