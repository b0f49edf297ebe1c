"""Which books have been looked up in Open Library."""

from django.db import models


class LookUp(models.Model):
    """A book's last look-up. It only saves asking again, so it is in neither the journal nor a backup."""

    book = models.BigIntegerField(primary_key=True)
    question = models.CharField(max_length=16)  # the digest of the ISBN, title and authors that the book had
    is_found = models.BooleanField()
    change = models.BigIntegerField(null=True)  # the last that filled the book

    def __str__(self) -> str:
        return f"look-up of book {self.book}"
