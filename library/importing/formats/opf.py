"""An OPF package document: the metadata inside an EPUB 2 or 3, or beside one in Calibre's folders."""

import json
import re
from collections import defaultdict
from contextlib import suppress
from urllib.parse import unquote
from xml.etree.ElementTree import Element
from zlib import crc32

from library.errors import InvalidInput
from library.importing.files import cells, headers, people, values
from library.importing.files.keyed import USUAL, Described
from library.importing.files.records import GROUP
from library.importing.files.xml_text import content
from library.importing.formats import calibre
from library.text import languages

MOST_ENTRIES = 5_000
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_ISBN = re.compile(r"(?:urn:)?(isbn)?[: ]*(97[89][\d -]{10,14}|[\d -]{9,12}[\dx])", re.IGNORECASE)
_LIFE = re.compile(r", \d{3,4}\??-[\d?]*$")  # as in "Austen, Jane, 1775-1817"
_ROLES = {"trl": "Translators", "ill": "Illustrators", "edt": "Editors", "nrt": "Narrators", "bkp": "Produced by"}
# These say how to show the book, or how Calibre shows its library.
_NOT_ABOUT_THE_BOOK = re.compile(r"cover$|rendition:|ibooks:|media:.*class|calibre:(?:user_categories|.*link_maps?)")


def describe(package: Element, *, is_own: bool) -> Described:
    """Reads a package. The rating and date added count only in one's own library, not in a book from elsewhere."""
    if (metadata := package.find("metadata")) is None:
        raise InvalidInput("It is not an OPF file with metadata.")
    if sum(1 for _ in metadata.iter()) > MOST_ENTRIES:
        raise InvalidInput(f"Its metadata has over the limit of {MOST_ENTRIES:,} entries.")
    found = _by_name(metadata)
    book = Described()
    is_calibres = _add_identifiers(book, found.pop("identifier", [])) or "calibre:timestamp" in found
    _add_title(book, found.pop("title", []))
    _add_people(book, found.pop("creator", []), found.pop("contributor", []), is_calibres=is_calibres)
    if book.source_id.startswith("epub:"):  # Books made from one template share its UUID.
        name = "\n".join([*book.cells.get("Title", ()), *book.cells.get("Authors", ())])
        book.source_id += f"-{crc32(name.encode()):08x}"
    _add_dates(book, found.pop("date", []))
    _add_series(book, found)

    def take(name: str) -> list[str]:
        return [each["value"] for each in found.pop(name, [])]

    book.add("Calibre tags" if is_calibres else "Subjects", *take("subject"))
    book.add("Publisher", ", ".join(take("publisher")))
    codes = dict.fromkeys(re.split("[-_]", code)[0] for code in take("language") if code.lower() != "und")
    book.add("Language", languages.names(",".join(codes)))
    for description in found.pop("description", []):
        book.add("Description", cells.without_markup(description["value"]))
        book.add("Long description", cells.without_markup(description.get("se:long-description", "")))
    book.add("Pages", *take("schema:numberOfPages")[:1])
    if is_own:
        book.add("Rating", *(f"{stars}/10" for stars in take("calibre:rating")[:1]))
        book.add("Date added", *map(calibre.local_day, take("calibre:timestamp")[:1]))
    for name in list(found):
        if name.startswith("calibre:user_metadata"):
            _add_custom_columns(book, name, take(name)[0], is_own=is_own)
        elif not _NOT_ABOUT_THE_BOOK.match(name):
            book.add(_readable(name), *take(name))
    return book


def cover_addresses(package: Element) -> list[str]:
    """Where the package says that its cover is, relative to itself, best first."""
    named = {meta.get("content") for meta in package.iter("meta") if meta.get("name") == "cover"} - {None}
    pictures = [item for item in package.iter("item") if re.match("image/(?!svg)", item.get("media-type", ""))]
    candidates = [
        *(item for item in pictures if "cover-image" in item.get("properties", "")),
        *(item for item in pictures if named & {item.get("id"), item.get("href")}),
        *(link for link in package.iter("reference") if link.get("type") == "cover"),
        *(item for item in pictures if re.search(r"(?:^|/)cover\.", item.get("href", ""), re.IGNORECASE)),
    ]
    addresses = (unquote(each.get("href", "")) for each in candidates)
    return [each for each in addresses if not re.search(r"^$|\.(?:x?html?|xml|svg)(?:#|$)", each, re.IGNORECASE)]


Entry = dict[str, str]  # its "value", with its attributes and what refines it


def _by_name(metadata: Element) -> dict[str, list[Entry]]:
    """Gathers the filled entries, so that EPUB 2's attributes and EPUB 3's refinements look the same."""
    refinements: dict[str, Entry] = defaultdict(dict)
    for meta in metadata.iter("meta"):
        if target := meta.get("refines", "").lstrip("#"):
            name, value = meta.get("property", ""), content(meta)
            if name not in refinements[target] or (name, value) == ("role", "aut"):
                refinements[target][name] = value
    found = defaultdict(list)
    wrappers = [metadata, *metadata.findall("dc-metadata"), *metadata.findall("x-metadata")]
    for element in (child for wrapper in wrappers for child in wrapper if child not in wrappers):
        name = element.get("property") or element.get("name", "") if element.tag == "meta" else element.tag
        if name and not element.get("refines") and (value := element.get("content", "").strip() or content(element)):
            found[name].append(element.attrib | refinements.get(element.get("id", ""), {}) | {"value": value})
    return found


def _add_identifiers(book: Described, identifiers: list[Entry]) -> bool:
    """Adds the ISBN, the source id and the rest. Says whether Calibre gave one of them."""
    uuids: dict[bool, str] = {}  # by whether Calibre gave it
    is_calibres = False
    for identifier in identifiers:
        value, scheme = identifier["value"], identifier.get("scheme", "").lower()
        by_calibre = scheme == "calibre" or value.startswith("calibre:")
        is_calibres |= by_calibre
        isbn = _ISBN.fullmatch(value)
        if isbn and (isbn[1] or "isbn" in scheme or (not scheme and not re.fullmatch(r"\d{10,12}", value))):
            book.add("ISBN", isbn[2])
        # One with hardly any different digits is a template's.
        elif (uuid := _UUID.search(value.lower())) and len(set(uuid[0])) > 5:
            uuids.setdefault(by_calibre, uuid[0])
        book.add("Identifiers", f"{scheme}:{value}" if scheme else value)
    if uuids:  # Calibre's is the one in metadata.db, so a book is the same from either.
        book.source_id = f"{'calibre' if is_calibres else 'epub'}:{uuids.get(True) or uuids[False]}"
    return is_calibres


def _add_title(book: Described, titles: list[Entry]) -> None:
    if not titles:
        return
    main = next((each for each in titles if each.get("title-type") == "main"), titles[0])
    subtitles = [each for each in titles if each.get("title-type") == "subtitle" and each is not main]
    book.add("Title", ": ".join(each["value"] for each in [main, *subtitles]))
    book.add("Title sort", main.get("file-as", ""))
    book.add("Other titles", *(each["value"] for each in titles if each is not main and each not in subtitles))
    book.add("Other titles", main.get("alternate-script", ""), main.get("dcterms:alternative", ""))


def _add_people(book: Described, creators: list[Entry], contributors: list[Entry], *, is_calibres: bool) -> None:
    split = people.split_where_sure if is_calibres else people.split  # Calibre gives its authors one by one.
    for usual_role, entries in (("aut", creators), ("", contributors)):
        for person in entries:
            name, role = person["value"], person.get("role", "").lower() or usual_role
            if role in ("aut", "author", "cre"):
                names = [people.first_name_first(_LIFE.sub("", each)) for each in split(name)]
                book.add("Authors", *calibre.known_authors([name] if "(" in name else names))
                book.add("Author sort", *calibre.known_authors([person.get("file-as", "")]))
            else:
                book.add(_ROLES.get(role, "Contributors"), name if role in _ROLES or not role else f"{name} ({role})")


def _add_dates(book: Described, dates: list[Entry]) -> None:
    for date in sorted(dates, key=lambda date: date.get("event") != "original-publication"):
        if day := calibre.day_published(date["value"]):
            event = date.get("event", "publication")
            if "publication" in event and "Year" not in book.cells:
                book.add("Year", *re.findall(r"(?<!\d)\d{4}", day)[:1])
            book.add(_readable(f"{event} date"), date["value"])


def _add_series(book: Described, found: dict[str, list[Entry]]) -> None:
    collections = found.pop("belongs-to-collection", [])
    numbers = found.pop("calibre:series_index", [{"value": ""}])
    series = [each | {"group-position": numbers[0]["value"]} for each in found.pop("calibre:series", [])]
    series += [each for each in collections if each.get("collection-type", "series") == "series"]
    if series:
        book.add("Series", series[0]["value"])
        book.add("Number in series", series[0].get("group-position", ""))
    for each in collections:
        if [each["value"]] != book.cells.get("Series"):
            book.add("Collections", " #".join(filter(None, [each["value"], each.get("group-position")])))


def _add_custom_columns(book: Described, name: str, written: str, *, is_own: bool) -> None:
    """Adds Calibre's custom columns, which EPUB 2 has one by one and EPUB 3 all together."""
    with suppress(ValueError, AttributeError, TypeError, RecursionError):
        label = name.removeprefix("calibre:user_metadata").lstrip(":")
        for key, column in ({label: json.loads(written)} if label else json.loads(written)).items():
            value = column.get("#value#")
            if isinstance(value, dict):
                value = calibre.local_day(value.get("__value__", ""), is_a_day=True)[:10]
            elif isinstance(value, bool):
                value = "Yes" if value else "No"
            elif column.get("datatype") == "rating":
                value = value / 2 if value else None
            header = key if headers.is_private(key) else f"#{column.get('name') or key.lstrip('#')}"
            listed = [str(each) for each in (value if isinstance(value, list) else [value]) if each is not None]
            kind, is_of_names = column.get("datatype"), (column.get("display") or {}).get("is_names")
            is_like_tags = kind == "enumeration" or (kind == "text" and isinstance(value, list) and not is_of_names)
            destination = calibre.custom_destination(header, listed, is_like_tags=is_like_tags)
            if destination.startswith(GROUP) and kind in ("text", "enumeration"):
                book.add("Calibre tags", *listed)
                book.groups |= dict.fromkeys(listed, destination.removeprefix(GROUP))
            elif destination == "status" and is_own:  # A status among the tags becomes the book's.
                wordings = [header] * (value == "Yes") if kind == "bool" else listed
                book.add("Calibre tags", *(values.status_of(each) or each for each in wordings))
            else:
                book.add(header, *(map(cells.without_markup, listed) if kind in ("comments", "composite") else listed))


def _readable(name: str) -> str:
    """Turns "schema:accessMode" into "Access mode". A name is never that of a column which fills a field."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[-_.]", " ", name.rpartition(":")[2][:100]).capitalize()
    return f"{words} ({name[:100]})" if words in USUAL else words or name[:100]
