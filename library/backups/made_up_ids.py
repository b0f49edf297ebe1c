"""Makes up source ids for exported books that an import would otherwise join.

Two books called Poems, with the same author and no ISBN, would come back as one. So the later one is exported with an
id such as `booktags:1a2b3c4d-17`, which `library.importing.same_book` recognises.
"""

from collections import defaultdict

from django.db.models import Exists, OuterRef, Q

from library import sql
from library.importing.same_book import made_up_id_prefix
from library.importing.signatures import Signature
from library.models import Book
from library.search.records import first_source_ids


def made_up_ids(books: list[int]) -> dict[int, str]:
    """Makes up a source id for each of these books that an import would take for an older one."""
    older = Book.objects.filter(id__lt=OuterRef("id"))
    same_name, same_isbn = older.filter(name_key=OuterRef("name_key")), older.filter(isbn=OuterRef("isbn"))
    suspects = _signatures(Q(id__in=sql.any_of(books)) & (Exists(same_name) | ~Q(isbn="") & Exists(same_isbn)))
    names, isbns = (
        sql.any_of(each.name_key for each in suspects),
        sql.any_of(each.isbn for each in suspects if each.isbn),
    )
    # Of the books that share a key, an ISBN and a source, it is enough to compare with the oldest.
    oldest: dict[object, dict[tuple[object, ...], Signature]] = defaultdict(dict)
    for other in _signatures(Q(name_key__in=names) | Q(isbn__in=isbns)) if suspects else ():
        for key in filter(None, (other.name_key, other.isbn)):
            oldest[key].setdefault((other.isbn, *other.prefixes), other)
    prefix = made_up_id_prefix()
    return {
        book.book: f"{prefix}{book.book}"
        for book in suspects
        if any(
            o.book < book.book and o.may_be(book) for key in (book.name_key, book.isbn) for o in oldest[key].values()
        )
    }


def _signatures(which: Q) -> list[Signature]:
    rows = list(Book.objects.filter(which).order_by("id").values("id", "isbn", "title", "authors"))
    first = first_source_ids([row["id"] for row in rows])
    return [Signature(row, [first[row["id"]]] if row["id"] in first else [], row["id"]) for row in rows]
