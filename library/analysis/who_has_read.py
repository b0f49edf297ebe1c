"""Who has read a book."""

from library import text
from library.journal.names import reader_names
from library.models import Reading


def readings_of(book_id: int, reader: str) -> list[tuple[str, Reading]]:
    """A book's readings with their readers' names: this reader's first, and the rest by name."""
    names = reader_names()
    shown = [
        (names[reading.reader], reading)
        for reading in Reading.objects.raw("SELECT * FROM library_reading WHERE book_id = %s", [book_id])
        if reading.reader in names and (reading.status or reading.rating or reading.review or reading.read)
    ]
    return sorted(shown, key=lambda pair: (pair[1].reader != reader, text.plain(pair[0])))
