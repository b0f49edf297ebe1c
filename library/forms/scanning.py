"""The form that adds books by ISBN, barcode or title. Whichever of its fields is filled says how."""

import codecs
from collections.abc import Iterable
from itertools import islice
from typing import Any

from django import forms
from django.core import signing

from library import text
from library.errors import InvalidInput
from library.formats import isbns
from library.forms.actions import CheckedForm, Text
from library.forms.fields import TagsField

MOST_LISTED = 2_000
LARGEST_LIST = 2**18
_TOO_LONG = f"The list is too long: this page takes {MOST_LISTED:,} ISBNs, and Import any number."


class ScanForm(CheckedForm):
    tags = TagsField(label="Tags for every book", help_text="A status such as to-read works too.")
    typed = Text()
    photo = forms.FileField(required=False, allow_empty_file=True)
    listed = Text()
    file = forms.FileField(required=False, allow_empty_file=True)
    choice = Text()  # from `signed`
    give = Text()  # a book's id and the tags to give it, one a line

    def items(self) -> list[str]:
        """What the pasted list and the file mean as ISBNs."""
        listed, file = self.checked()["listed"], self.checked()["file"]
        content = file.read(LARGEST_LIST + 1) if file else b""
        if len(content) > LARGEST_LIST:
            raise InvalidInput(_TOO_LONG)
        is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        listed += "\n" + content.decode("utf-16" if is_wide else "utf-8-sig", "replace")
        if "\0" in listed:
            raise InvalidInput("The file is not plain text. Import reads spreadsheets too.")
        return items_of(listed)


def items_of(typed: str) -> list[str]:
    items = list(islice(isbns.items_in(typed[:LARGEST_LIST]), MOST_LISTED + 1))
    if len(items) > MOST_LISTED or len(typed) > LARGEST_LIST:
        raise InvalidInput(_TOO_LONG)
    return items


def sorted_out(items: Iterable[str]) -> tuple[list[str], list[str]]:
    """A list's ISBNs, each once, and its items that are none."""
    mended = [isbns.with_lost_zeros(item) for item in items]
    valid = dict.fromkeys(isbns.checked(item) for item in mended if isbns.is_valid(item))
    return list(valid), [text.shortened(text.one_line(item), 30) for item in mended if not isbns.is_valid(item)]


def signed(values: dict[str, Any]) -> str:
    """A search result as a button's value, so that choosing it needs no second look-up."""
    return signing.dumps(values, salt=__name__, compress=True)


def unsigned(choice: str) -> dict[str, Any]:
    try:
        return dict(signing.loads(choice, salt=__name__))
    except signing.BadSignature:
        raise InvalidInput("That choice is no longer valid: search again.") from None
