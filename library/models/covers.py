from django.db import models


class Cover(models.Model):
    """A small image, named by its content. Books refer to it by that name, and so do old journal entries.

    One from Open Library is named by its number there. It has no row until it is first shown, and an empty one if
    Open Library turned out not to have it.
    """

    digest = models.CharField(max_length=64, primary_key=True)
    content = models.BinaryField()

    def __str__(self) -> str:
        return self.digest
