"""The library that the setting names, on a Content server or in a folder."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from django.conf import settings

from library.calibre.addresses import is_a_server, source_id
from library.calibre.client import SECONDS_TO_ANSWER, CalibreProblem, Client, expecting_calibre
from library.calibre.contents import described_columns
from library.importing.files.records import fingerprint
from library.importing.formats import calibre_database


class Probe(NamedTuple):
    """A quick look at the library: enough to tell which one it is, and whether it has changed."""

    name: str
    numbers: dict[str, int]  # Calibre's, by source id
    changed: dict[str, datetime]  # by source id
    stamp: int


@contextmanager
def connected(seconds: float = SECONDS_TO_ANSWER) -> Iterator[Client | None]:
    """Gives a client for the server, or None for a folder."""
    if not is_a_server():
        yield None
        return
    with closing(Client(settings.CALIBRE, settings.CALIBRE_USER, settings.CALIBRE_PASSWORD, seconds)) as client:
        yield client


def probe(client: Client | None) -> Probe:
    if not client:
        if not os.access(file := database_file(), os.R_OK):
            raise CalibreProblem(
                f"There is no Calibre library in {file.parent} that Booktags may read. "
                "Check the folder's permissions, and that its disk is connected."
            )
        return _as_probe(file.parent.name, calibre_database.last_changes(file), {})
    with expecting_calibre():
        listed = client.listing(["uuid", "last_modified"])
        uuids, times = listed["data"]["uuid"], listed["data"]["last_modified"]
        books = [(number, uuids[str(number)], times[str(number)]) for number in listed["book_ids"]]
        columns = {label: (each["name"], each["display"]) for label, each in described_columns(client).items()}
        return _as_probe(client.library, books, columns)


def database_file() -> Path:
    path = Path(settings.CALIBRE)
    return path if path.name == calibre_database.FILE_NAME else path / calibre_database.FILE_NAME


def _as_probe(name: str, books: list[tuple[int, str, str]], columns: object) -> Probe:
    numbers = {source_id(uuid): number for number, uuid, _ in books}
    changed = {source_id(uuid): datetime.fromisoformat(time).astimezone(UTC) for _, uuid, time in books}
    times = [time.timestamp() for time in changed.values()]
    return Probe(name, numbers, changed, fingerprint(ascii((numbers, times, columns)).encode()))
