"""Throwaway Calibre libraries, and the real `calibre-server` on loopback. The tests use them too."""

import json
import os
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

# For Calibre's own Python. Adding books one by one would make a folder for each, which takes minutes.
_MAKE = """
import base64, json, os, sys
from calibre.library import db
from calibre.srv.users import UserManager
folder, books, columns, users = json.load(sys.stdin)
library = db(folder)
for column in columns:
    library.create_custom_column(*column[:4], display=column[4])
library.new_api.set_pref("categories_using_hierarchy", ["tags"])
with library.new_api.backend.conn as connection:
    rows = [(book.pop("title"), str(number)) for number, book in enumerate(books, 1)]
    connection.cursor().executemany("INSERT INTO books (title, path) VALUES (?, ?)", rows)
library.close()
api = db(folder).new_api
for name in sorted({name for book in books for name in book}):
    values = {number: book[name] for number, book in enumerate(books, 1) if name in book}
    if name == "cover":
        for number in values:
            os.mkdir(f"{folder}/{number}")
        api.set_cover({number: base64.b64decode(value) for number, value in values.items()})
    else:
        with api.backend.conn:
            api.set_field(name, values, do_path_update=False)
for user in users:
    UserManager().add_user(user[0], user[1], readonly=user[2])
"""


def environment(home: Path) -> dict[str, str]:
    """Keeps Calibre away from the settings and users of whoever runs this."""
    (home / "settings").mkdir(exist_ok=True)
    folders = {"CALIBRE_CONFIG_DIRECTORY": str(home / "settings"), "CALIBRE_CACHE_DIRECTORY": str(home / "cache")}
    return os.environ | folders | {"CALIBRE_NO_SI_DANGER_DANGER": "1"}  # or only one could run on a machine


def make_library(
    folder: Path, books: list[dict[str, Any]], columns: Sequence[Any] = (), users: Sequence[Any] = ()
) -> None:
    """A column is a label, name, type, whether it holds several, and display. A user is a name, password, read-only."""
    given = json.dumps([str(folder), books, columns, users])
    subprocess.run(
        ["calibre-debug", "-c", f"exec({_MAKE!r}, {{}})"],
        input=given,
        text=True,
        env=environment(folder.parent),
        check=True,
    )


@contextmanager
def serving(folders: Sequence[Path], *options: str, port: int = 0) -> Iterator[int]:
    """Runs the server, and gives its port."""
    port = port or free_port()
    command = ["calibre-server", "--listen-on", "127.0.0.1", "--disable-fallback-to-detected-interface"]
    command += ["--disable-use-bonjour", "--port", str(port), *options, *map(str, folders)]
    with listening(command, environment(folders[0].parent), port):
        yield port


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def listening(command: list[str], variables: dict[str, str], port: int) -> Iterator[None]:
    """Runs a server, and waits until it takes connections on that port."""
    server = subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + 120
        while not _is_listening(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start.")
            time.sleep(0.05)
        yield
    finally:
        server.kill()
        server.wait()


def _is_listening(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False
