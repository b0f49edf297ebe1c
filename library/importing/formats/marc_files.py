"""Cuts binary MARC and MARCXML into records, so that a damaged one takes no other with it."""

import io
import logging
import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import chardet
from pymarc import Field, Indicators, Leader, PymarcException, Record, Subfield, marc8_to_unicode

from library.errors import InvalidInput
from library.importing.files import cells, opening, xml_text

LARGEST_RECORD = 4 * 2**20
CUT_OFF = "The file is cut off: the records before the cut were read, and any after it are missing."
_PIECE = 2**18
_END_OF_RECORD, _END_OF_FIELD = b"\x1d", b"\x1e"
_PADDING = b"\0\x1a \t\r\n\xef\xbb\xbf"
# Bytes that MARC-8 lacks, or its accents with no letter to sit on.
_NOT_MARC8 = re.compile(rb"[\x80-\x87\x90-\x9f\xc9-\xdf\xfc\xfd\xff]|[\xe0-\xfe]{4}|[\xe0-\xfe][,.\x1e\x1f]")
_RECORD_EDGE = re.compile(r"<!--.*?(?:-->|\Z)|<(?P<slash>/?)(?:[\w.-]+:)?record(?:\s[^<>]*)?>", re.DOTALL)
_RECORD_START = re.compile(r"<(?:[\w.-]+:)?record[\s>]")
_MARC_ELEMENT = re.compile(r"<(?:[\w.-]+:)?(?:leader|controlfield|datafield)[\s>]")
_UNREADABLE = "Some letters of the record could not be read."

# pymarc mends odd indicators and subfield codes, and need not say so on the terminal.
logging.getLogger("pymarc").setLevel(logging.ERROR)
warnings.filterwarnings("ignore", message="The subfield contained a non-ASCII")

Parsed = tuple[Record | None, list[str]]  # with its problems


def foreign_encoding(path: Path) -> str:
    """The encoding of a file that is in neither of MARC's own two, as those of some national catalogues are."""
    with opening.open_bytes(path) as file:
        accented = [data for data in file.read(LARGEST_RECORD).split(_END_OF_RECORD) if not data.isascii()]
    foreign = [data for data in accented if _decoder(data, "") == (_from_marc8, False)]
    if 2 * len(foreign) <= len(accented):
        return ""
    lines = [part[1:] for data in foreign[:200] for part in re.split(b"[\x1e\x1f]", data) if not part.isascii()]
    return chardet.detect(b"\n".join(lines), prefer_superset=True, compat_names=False)["encoding"] or ""


def binary_records(path: Path, encoding: str, warn: Callable[[str], None]) -> Iterator[Parsed]:
    rest = b""
    with opening.open_bytes(path) as file:
        while piece := file.read(_PIECE):
            *whole, rest = (rest + piece).split(_END_OF_RECORD)
            _check_sizes(file.tell(), len(rest))
            yield from (_from_bytes(data, encoding) for padded in whole if (data := padded.lstrip(_PADDING)))
    if rest := rest.strip(_PADDING):
        if rest.startswith(b"%05d" % (len(rest) + 1)):  # Only the last byte is missing.
            yield _from_bytes(rest, encoding)
        else:
            warn(CUT_OFF)


def xml_records(path: Path, encoding: str, warn: Callable[[str], None]) -> Iterator[Parsed]:
    """Reads the records of a collection, or those inside the answer of an OAI-PMH or SRU server."""
    rest = root = ""
    with io.TextIOWrapper(opening.open_bytes(path), encoding, "replace") as file:
        while piece := file.read(_PIECE):
            if not root and "<!ENTITY" in piece:
                raise InvalidInput(xml_text.ENTITIES_REFUSED)
            root = root or xml_text.root_name(piece)
            rest, start = rest + piece, 0
            for edge in _RECORD_EDGE.finditer(rest):
                if edge["slash"] is not None:
                    end = edge.end() if edge["slash"] else edge.start()
                    if _RECORD_START.match(rest, start) and _MARC_ELEMENT.search(rest, start, end):
                        yield _from_xml(rest[start:end])
                    start = end
            rest = rest[start:]
            _check_sizes(file.buffer.tell(), len(rest))
    if _RECORD_START.match(rest) or not (root.endswith("record") or f"</{root}" in rest):
        warn(CUT_OFF)


def _check_sizes(file_size: int, record_size: int) -> None:
    opening.check_size(file_size)
    if record_size > LARGEST_RECORD:
        raise InvalidInput(f"A record is larger than the limit of {LARGEST_RECORD >> 20} MB.")


def _from_bytes(data: bytes, encoding: str) -> Parsed:
    decode, is_sure = _decoder(data, encoding)
    try:
        stored = Record(_with_true_lengths(data) + _END_OF_RECORD, to_unicode=False)
        record = Record(fields=[_decoded(field, decode) for field in stored.fields])
    except (PymarcException, ValueError, IndexError):
        return None, ["The record is damaged."]
    record.leader = stored.leader
    return record, [] if is_sure else [_UNREADABLE]


def _with_true_lengths(data: bytes) -> bytes:
    """Works out a record's directory again if its length is wrong, as it is after its encoding was converted."""
    head, *fields, _ = data.split(_END_OF_FIELD)
    tags = [head[start : start + 3] for start in range(24, len(head), 12)]
    if len(tags) != len(fields):
        raise ValueError("The directory does not list the fields.")
    if data.startswith(b"%05d" % (len(data) + 1)):
        return data
    directory, offset = [], 0
    for tag, field in zip(tags, fields, strict=True):
        directory.append(b"%s%04d%05d" % (tag, len(field) + 1, offset))
        offset += len(field) + 1
    leader = b"00000%s%05d%s" % (head[5:12], 25 + 12 * len(tags), head[17:24])
    return _END_OF_FIELD.join([b"".join([leader, *directory]), *fields, b""])


def _decoder(data: bytes, encoding: str) -> tuple[Callable[[bytes], str], bool]:
    """How to read a record's text, and whether all of it can be. The leader's word on this is often wrong."""
    try:
        data.decode(encoding or "utf-8")
        is_valid = True
    except UnicodeError:
        is_valid = False
    has_escapes = b"\x1b" in data
    if encoding or (is_valid and not (data.isascii() and (has_escapes or b"&#x" in data))):
        return partial(str, encoding=encoding or "utf-8", errors="replace"), is_valid
    if data[9:10] == b"a" and not is_valid and not data.decode(errors="ignore").isascii():
        return partial(str, encoding="utf-8", errors="replace"), False
    return _from_marc8, has_escapes or not _NOT_MARC8.search(data)


def _from_marc8(data: bytes) -> str:
    is_plain = data.isascii() and b"\x1b" not in data
    decoded = data.decode() if is_plain else marc8_to_unicode(data, hide_utf8_warnings=True)
    # What MARC-8 cannot spell is written as in XML.
    return re.sub("&#x[0-9A-Fa-f]{4,6};", lambda reference: cells.unescaped(reference[0]), decoded)


def _decoded(field: Field, decode: Callable[..., str]) -> Field:
    if field.control_field:
        return Field(field.tag, data=decode(field.data or b""))
    return Field(field.tag, field.indicators, [Subfield(code, decode(value)) for code, value in field.subfields])


def _from_xml(document: str) -> Parsed:
    try:
        root = xml_text.parse(document)
    except InvalidInput as error:
        return None, [str(error)]
    record = Record()
    for element in root:
        tag = element.get("tag", "")[:3]
        if element.tag == "leader":
            record.leader = Leader((element.text or "").ljust(24)[:24])
        elif tag.isascii() and tag.isalnum():
            indicators = Indicators(element.get("ind1", " "), element.get("ind2", " "))
            subfields = [Subfield(each.get("code", ""), xml_text.content(each)) for each in element]
            subfields = subfields or [Subfield("a", xml_text.content(element))]
            record.fields.append(Field(tag, indicators, subfields, data=element.text or ""))
    return record, [_UNREADABLE] if "\ufffd" in document else []
