from django.db import models

from library.errors import NotFound


class Cover(models.Model):
    """A small image, named by its content. Books refer to it by that name, and so do old journal entries."""

    digest = models.CharField(max_length=64, primary_key=True)
    content = models.BinaryField()

    def __str__(self) -> str:
        return self.digest


def get_cover(digest: str) -> bytes:
    if not (cover := Cover.objects.filter(digest=digest).first()):
        raise NotFound("The book has no cover.")
    return bytes(cover.content)
