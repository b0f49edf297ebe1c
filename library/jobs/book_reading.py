"""Has the sentence model read the books that are new or have changed."""

from collections.abc import Iterator

from django.db.models import Exists, OuterRef, QuerySet

from library import sql
from library.analysis.evidence.meanings import digest_of, meaning_of
from library.analysis.evidence.sentences import SentenceModel, sentence_model
from library.jobs.runs import Progress, Run
from library.models import Book, Meaning

BOOKS_PER_SAVE = 32


def read_books(run: Run) -> Iterator[Progress]:
    if not (model := sentence_model()):
        return
    total, done, last = unread_books(model).count(), 0, 0
    while books := list(unread_books(model).filter(id__gt=last).order_by("id")[:BOOKS_PER_SAVE]):
        known = Meaning.objects.filter(book__in=sql.any_of(book.id for book in books), model=model.fingerprint)
        digests = dict(known.values_list("book", "digest"))
        new = [meaning_of(model, book) for book in books if digests.get(book.id) != digest_of(book)]
        with run.saving():
            Meaning.objects.filter(book__in=[meaning.book for meaning in new]).delete()
            for book in books if digests else ():
                Meaning.objects.filter(book=book.id).update(revision=book.revision)
            Meaning.objects.bulk_create(new)
        done, last = done + len(books), books[-1].id
        yield Progress(done, max(total, done))


def unread_books(model: SentenceModel) -> QuerySet[Book]:
    as_it_is = Meaning.objects.filter(book=OuterRef("id"), revision=OuterRef("revision"), model=model.fingerprint)
    return Book.objects.exclude(Exists(as_it_is))
