"""A run of scans. It lives in its page's address, so that each tab has its own, and reloading and Undo keep it."""

import re
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from django.http import QueryDict
from django.urls import reverse

from library.transfer.scanning import Fate, Scan
from library.web.paging import whole_number

MOST_SHOWN = 10
_SCAN = re.compile(rf"({'|'.join(Fate)})((?:\.[0-9]{{1,15}}){{1,20}})")  # the fate, the book and its changes


@dataclass(frozen=True)
class ScanRun:
    tags: list[str]
    scans: list[Scan]  # the latest first
    # Of the last list of ISBNs: the change that added its books, and the job that looks them up.
    listed: int | None = None
    look_up: int | None = None

    @classmethod
    def of(cls, parameters: QueryDict) -> "ScanRun":
        scans = []
        for match in filter(None, map(_SCAN.fullmatch, parameters.getlist("book")[:MOST_SHOWN])):
            book, *changes = map(int, match[2].split(".")[1:])
            scans.append(Scan(book, Fate(match[1]), tuple(changes)))
        return cls(
            parameters.getlist("tag"), scans, *(whole_number(parameters.get(name, "")) for name in ("list", "job"))
        )

    @property
    def address(self) -> str:
        books = [".".join(map(str, (scan.fate, scan.book, *scan.changes[-19:]))) for scan in self.scans]
        parameters = {"tag": self.tags, "book": books, "list": self.listed or (), "job": self.look_up or ()}
        return f"{reverse('scan-books')}?{urlencode(parameters, doseq=True)}".rstrip("?")

    def after(self, *new: Scan) -> "ScanRun":
        """The run with these on top. A book that was scanned before moves up, and keeps its changes."""
        earlier = {scan.book: scan for scan in self.scans}
        top: dict[int, Scan] = {}
        for scan in new:
            before = top.get(scan.book) or earlier.pop(scan.book, None)  # A merged book has several ISBNs.
            top[scan.book] = scan._replace(changes=before.changes + scan.changes) if before else scan
        return replace(self, scans=[*top.values(), *earlier.values()][:MOST_SHOWN])

    def after_change(self, book: int, change: int) -> "ScanRun":
        scans = [scan._replace(changes=(*scan.changes, change)) if scan.book == book else scan for scan in self.scans]
        return replace(self, scans=scans)
