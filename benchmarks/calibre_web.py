"""Calibre-Web on loopback, installed from PyPI.

It calls other sites only when asked to: for an update, a book's metadata, a cover by its address, or mail.
"""

import os
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.calibre_server import free_port, listening
from benchmarks.visitor import Client, Reply

VERSION = "0.6.27"
PASSWORD = "Benchmark-1"


def install(venv: Path) -> None:
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--python", sys.executable, venv], check=True)
    subprocess.run([*uv, "pip", "install", "--python", venv, f"calibreweb=={VERSION}"], check=True)


@contextmanager
def serving(venv: Path, library: Path, home: Path, page_size: int) -> Iterator[Client]:
    """Runs it with all its own files in `home`, and signs in. Its lists go without their row of random books."""
    home.mkdir()
    port, command = free_port(), [str(venv / "bin/cps"), "-i", "127.0.0.1"]
    folders = dict.fromkeys(("HOME", "TMPDIR", "CALIBRE_DBPATH", "CACHE_DIRECTORY"), str(home))
    variables = folders | {"PATH": os.environ["PATH"], "CALIBRE_PORT": str(port)}
    # Setting the password makes its database of settings, and ends.
    subprocess.run([*command, "-s", f"admin:{PASSWORD}"], env=variables, stdout=subprocess.DEVNULL, check=True)
    with closing(sqlite3.connect(home / "app.db")) as settings, settings:
        settings.execute("UPDATE settings SET config_calibre_dir=?, config_books_per_page=?", (str(library), page_size))
        settings.execute("UPDATE user SET sidebar_view = sidebar_view & ~1")
    with listening(command, variables, port):
        client = Client(port, {})
        _keep_session(client, form := client.get("/login"))
        account = {"username": "admin", "password": PASSWORD, "csrf_token": form.field("csrf_token")}
        _keep_session(client, client.post("/login", account))
        for page in ("/newest/abc", "/category/abc/1", "/search/abc"):  # It stores each list's order in the account.
            _keep_session(client, client.get(page))
        yield client


def _keep_session(client: Client, reply: Reply) -> None:
    for cookie in reply.headers.get_all("Set-Cookie", []):
        if cookie.startswith("session="):
            client.headers["Cookie"] = cookie.partition(";")[0]
