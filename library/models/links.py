from django.db import models


class Link(models.Model):
    """A pair of texts that organises tags or books. Only library.journal saves these, so each change can be undone."""

    class Kind(models.TextChoices):
        ALIAS = "alias"  # an old name -> its tag
        PARENT = "parent"  # a tag -> a tag that it is nested under
        SHELF = "shelf"  # a name -> its query
        DISTINCT = "distinct"  # two tags that look alike but are not duplicates
        RULE = "rule"  # a tag -> a query whose books get it
        BLOCKED = "blocked"  # a tag that no import or proposal may bring -> nothing
        REJECTED = "rejected"  # a tag -> the id of a book that it was proposed for in vain
        MERGED = "merged"  # the id of a book that is gone -> that of the book that it was merged into
        APART = "apart"  # the ids of two books that look alike but are not duplicates, the lower first

    kind = models.CharField(max_length=8, choices=Kind)
    source = models.TextField()
    target = models.TextField()

    def __str__(self) -> str:
        return f"{self.kind}: {self.source} -> {self.target}"
