"""What the search box offers while someone types."""

from django.http import HttpRequest, HttpResponse, JsonResponse

from library import text
from library.index.snapshot import Snapshot
from library.journal.reading import read
from library.journal.vocabulary import vocabulary_at
from library.models import Role
from library.query.tree import Exactly, Tag
from library.search.completion import complete_tag
from library.search.offers import offers_for
from library.tags import TagCount, identity
from library.web import addresses
from library.web.access import requires

Offer = dict[str, str | int]
BOOKS, AUTHORS, SERIES, TAGS = 5, 3, 2, 4


@requires(Role.READER)
def offer(request: HttpRequest) -> HttpResponse:
    """Completes `name` to books, authors and series, or to just one `field`, and the first `q` that it can to tags."""
    name, field, endings = request.GET.get("name", ""), request.GET.get("field", ""), request.GET.getlist("q")[:3]

    def look(snapshot: Snapshot) -> list[Offer]:
        tags = next(filter(None, (_tags_for(snapshot, typed) for typed in endings)), [])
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
        fits = tags and _starts_a_word(name, tags[0].tag)
        return [*tagged, *named] if fits else [*named, *tagged]

    return JsonResponse({"offers": read(look)})


def _tags_for(snapshot: Snapshot, typed: str) -> list[TagCount]:
    """The tags that contain the text. Those that have it only inside a word come last, as “pharmacy” does for “har”."""
    found = complete_tag(snapshot, typed)
    meant = vocabulary_at(snapshot).resolve(typed)
    return sorted(found, key=lambda each: identity(each.tag) != meant and not _starts_a_word(typed, each.tag))


def _starts_a_word(typed: str, tag: str) -> bool:
    return f" {' '.join(text.words(typed))}" in f" {' '.join(text.words(tag))}"


def _exactly(group: str, field: str, value: str) -> Offer:
    return {"group": group, "name": value, "query": str(Exactly(field, value))}


def _book(book: int, title: str, authors: list[str]) -> Offer:
    address = addresses.book(book)
    return {"group": "Books", "name": title, "detail": text.author_names(authors[:3]), "address": address}
