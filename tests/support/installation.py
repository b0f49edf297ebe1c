"""A whole Booktags in processes of its own."""

import json
import os
import re
import secrets
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from urllib.request import urlopen

import redis
from django.conf import settings

from booktags import private_redis

ROOT = Path(__file__).parents[2]
PASSWORD = "correct horse battery"


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError, redis.RedisError):
            if result := condition():
                return result
        time.sleep(0.02)
    raise AssertionError("The condition never came true")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Installation:
    def __init__(self, folder, **environment):
        self.folder = folder
        self.program = [sys.executable, str(ROOT / "manage.py")]
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("DJANGO_")}
        if settings.POSTGRES and "DATABASE_URL" not in environment:
            environment["DATABASE_URL"] = settings.POSTGRES.create_database(f"db_{secrets.token_hex(6)}")
        self.environment |= {"BOOKTAGS_DATA_DIR": str(folder), **environment}
        self.server = None

    def start(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8", **options}
        return subprocess.Popen([*self.program, *map(str, arguments)], env=self.environment, **options)

    def attempt(self, *arguments):
        process = self.start(*arguments)
        output, errors = process.communicate(timeout=300)
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def run(self, *arguments):
        result = self.attempt(*arguments)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def books(self, query="", *options):
        return [json.loads(line) for line in self.run("export_books", "--query", query, *options).splitlines()]

    def set_up_once(self, steps):
        """Does `steps(installation)` to a new installation: on SQLite, by copying a folder that had them done."""
        if "DATABASE_URL" in self.environment:
            steps(self)
        else:
            shutil.copytree(_prepared_folder(steps), self.folder, ignore=shutil.ignore_patterns("*.sock"))

    def _skip_migrating(self):
        """Gives a new installation a copy of an empty SQLite database, with random tokens of its own."""
        if "DATABASE_URL" in self.environment or self.folder.exists():
            return
        self.set_up_once(_migrate)
        (self.folder / "secret_key").unlink()
        with closing(sqlite3.connect(self.folder / "booktags.sqlite3")) as database, database:
            tokens = [secrets.token_hex(12) for _ in range(3)]
            database.execute("UPDATE library_catalogue SET token = ?, links_stamp = ?, owner_reader = ?", tokens)

    def add_books(self, books):
        self._skip_migrating()
        path = self.folder.with_suffix(".jsonl")
        path.write_text("".join(json.dumps(book) + "\n" for book in books))
        return self.run("import_books", path)

    def add_owner(self, name="owner"):
        self._skip_migrating()
        self.environment["DJANGO_SUPERUSER_PASSWORD"] = PASSWORD
        self.run("createsuperuser", "--noinput", "--username", name, "--email", "owner@example.org")

    def serve(self, port=0):
        self.output = self.folder.with_suffix(".log")
        with self.output.open("w") as log:
            self.server = self.start("serve", "--bind", f"127.0.0.1:{port}", stdout=log, stderr=log)
        eventually(lambda: "Booktags is at" in self.output.read_text() or self.server.poll() is not None, 300)
        assert self.server.poll() is None, self.output.read_text()
        self.url = f"http://127.0.0.1:{port}" if port else re.search(r"at (http\S+)/", self.output.read_text())[1]
        eventually(self.is_ready, 300)
        return self.url

    def is_ready(self):
        with urlopen(f"{self.url}/healthz", timeout=10) as response:
            return response.status == 200

    def stop(self):
        if self.server and self.server.poll() is None:
            self.server.send_signal(signal.SIGTERM)
            self.server.wait(60)

    def redis(self):
        return redis.Redis.from_url(private_redis.url(self.folder))

    def redis_pid(self):
        return int((self.folder / "redis.lock").read_text())


@cache
def _prepared_folder(steps):
    installation = Installation(Path(tempfile.mkdtemp(dir=settings.DATA_DIR)) / "data")
    steps(installation)
    return installation.folder


def _migrate(installation):
    installation.run("migrate")


def next_event(stream):
    """The revision that an event stream announces next."""
    line = next(line for line in stream if line.startswith(b"data: "))
    return int(line.removeprefix(b"data: ").partition(b"-")[0])
