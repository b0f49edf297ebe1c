"""Whether BOOKTAGS_CALIBRE names a server or a folder, and the link to a book on that server."""

from urllib.parse import quote, urlencode

from django.conf import settings

from library.models import CalibreBook, CalibreLibrary, SourceId


def is_a_server() -> bool:
    return bool(settings.CALIBRE.startswith(("http://", "https://")))


def source_id(uuid: str) -> str:
    return f"calibre:{uuid}"


def address_in_calibre(book: int) -> str:
    """The book's page on the Content server, or nothing."""
    if not is_a_server():
        return ""
    there = CalibreBook.objects.filter(name__in=SourceId.objects.filter(book_id=book).values("name")).first()
    if not there or not (library := CalibreLibrary.objects.filter(address=settings.CALIBRE).first()):
        return ""
    place = {"book_id": there.number, "library_id": library.name, "panel": "book_details"}
    return f"{settings.CALIBRE.partition('#')[0]}#{urlencode(place, quote_via=quote)}"
