from django.db import models


class Cover(models.Model):
    """A small image, named by its content. Books refer to it by that name, and so do old journal entries."""

    digest = models.CharField(max_length=64, primary_key=True)
    content = models.BinaryField()

    def __str__(self) -> str:
        return self.digest
