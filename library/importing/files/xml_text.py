"""XML, read without its namespaces, since real files so often get them wrong."""

import codecs
import re
from html.entities import html5
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from library import text
from library.errors import InvalidInput

ENTITIES_REFUSED = "The XML declares entities or default attributes of its own, which are not read."
_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]{0,100}encoding=["']([\w.-]+)""")


def encoding_of(start: bytes) -> str:
    """The encoding that the first bytes of a document name."""
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    declared = match[1].decode() if (match := _DECLARED_ENCODING.match(start)) else "utf-8"
    try:
        # A declaration that can be read as ASCII is not in UTF-16, whatever it says.
        return declared if "<?xml".encode(declared) == b"<?xml" else "utf-8"
    except (LookupError, ValueError):
        return "utf-8"


def root_name(start: str) -> str:
    """The name of a document's first element, as it is spelled. Nothing for other text."""
    names = re.findall(r"<!--.*?(?:-->|\Z)|<(\w[\w:.-]*)", start, re.DOTALL)
    return next(filter(None, names), "") if start.lstrip("\ufeff \t\r\n").startswith("<") else ""


def parse(document: str) -> Element:
    """Makes a tree whose names are in lower case and have no prefix. It opens nothing that the document points to."""
    tree, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = lambda name, given: tree.start(_bare(name), {_bare(k): given[k] for k in given})
    parser.EndElementHandler = lambda name: tree.end(_bare(name))
    parser.CharacterDataHandler = tree.data
    parser.EntityDeclHandler = parser.AttlistDeclHandler = _refuse
    parser.UseForeignDTD(True)  # This makes HTML's &nbsp; a skipped entity rather than an error.
    parser.SkippedEntityHandler = lambda name, _: tree.data(html5.get(f"{name};", f"&{name};"))
    try:
        parser.Parse(text.storable(document).lstrip("\ufeff \t\r\n"), True)
    except expat.ExpatError as error:
        raise InvalidInput(f"The XML is damaged: {expat.ErrorString(error.code)}.") from error
    return tree.close()


def content(element: Element) -> str:
    return "".join(element.itertext()).strip()


def _bare(name: str) -> str:
    return name.rpartition(":")[2].lower()


def _refuse(*declaration: object) -> None:
    raise InvalidInput(ENTITIES_REFUSED)
