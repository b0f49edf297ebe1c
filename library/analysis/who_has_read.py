"""Who has read a book."""

from django.db.models import Count, Q

from library import sql, text
from library.index.bookset import BookSet
from library.journal.names import reader_names
from library.models import Reading

# What a reading can hold, in the singular and plural.
_HOLDINGS = {
    ("review", "reviews"): ~Q(review=""),
    ("rating", "ratings"): Q(rating__isnull=False),
    ("status", "statuses"): ~Q(status=""),
    ("book’s dates read", "books’ dates read"): ~Q(read=[]),
}


def readings_of(book_id: int, reader: str) -> list[tuple[str, Reading]]:
    """A book's readings with their readers' names: this reader's first, and the rest by name."""
    names = reader_names()
    shown = [
        (names[reading.reader], reading)
        for reading in Reading.objects.raw("SELECT * FROM library_reading WHERE book_id = %s", [book_id])
        if reading.reader in names and (reading.status or reading.rating or reading.review or reading.read)
    ]
    return sorted(shown, key=lambda pair: (pair[1].reader != reader, text.plain(pair[0])))


def others_readings(books: BookSet, reader: str) -> list[tuple[str, str]]:
    """What every other account has of these books, by name: ("ann", "1 review, 2 ratings")."""
    names = {other: name for other, name in reader_names().items() if other != reader}
    if not names:
        return []
    readings = Reading.objects.filter(reader__in=sql.any_of(names), book_id__in=sql.any_of(books.ids.tolist()))
    counts = {f"count_{place}": Count("pk", filter=has_it) for place, has_it in enumerate(_HOLDINGS.values())}
    found = []
    for other, *numbers in readings.values("reader").annotate(**counts).values_list("reader", *counts):
        if held := [text.counted(number, *nouns) for number, nouns in zip(numbers, _HOLDINGS, strict=True) if number]:
            found.append((names[other], ", ".join(held)))
    return sorted(found, key=lambda pair: text.plain(pair[0]))
