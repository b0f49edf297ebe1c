"""What the search box offers while someone types."""

from django.http import HttpRequest, HttpResponse, JsonResponse

from library import text
from library.index.snapshot import Snapshot
from library.journal.reading import read
from library.models import Book, Role
from library.query.tree import Exactly, Tag
from library.search.completion import complete_tag
from library.search.offers import offers_for
from library.web.access import requires

Offer = dict[str, str | int]
BOOKS, AUTHORS, SERIES, TAGS = 5, 3, 2, 4


@requires(Role.READER)
def offer(request: HttpRequest) -> HttpResponse:
    """Completes `name` to books, authors and series, or to just one `field`, and the first `q` that it can to tags."""
    name, field, endings = request.GET.get("name", ""), request.GET.get("field", ""), request.GET.getlist("q")[:3]

    def look(snapshot: Snapshot) -> list[Offer]:
        tags = next(filter(None, (complete_tag(snapshot, typed) for typed in endings)), [])
        books, authors, series = offers_for(snapshot, name, field)
        named = [
            *(_exactly("Authors", "author", each) for each in authors[: 10 if field else AUTHORS]),
            *(_exactly("Series", "series", each) for each in series[: 10 if field else SERIES]),
            *(_book(book.id, book.title, book.authors) for book in books[: 10 if field else BOOKS]),
        ]
        tagged: list[Offer] = [
            {"group": "Tags", "tag": tag, "count": count, "query": str(Tag(tag))}
            for tag, count in (tags[:TAGS] if named else tags)
        ]
        # A tag may have only the last word, or have it in the middle of one of its own.
        fits = tags and f" {' '.join(text.words(name))}" in f" {' '.join(text.words(tags[0].tag))}"
        return [*tagged, *named] if fits else [*named, *tagged]

    return JsonResponse({"offers": read(look)})


def _exactly(group: str, field: str, value: str) -> Offer:
    return {"group": group, "name": value, "query": str(Exactly(field, value))}


def _book(book: int, title: str, authors: list[str]) -> Offer:
    address = Book(pk=book).get_absolute_url()
    return {"group": "Books", "name": title, "detail": text.author_names(authors[:3]), "address": address}
