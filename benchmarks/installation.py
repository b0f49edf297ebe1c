"""A checkout of Booktags with a data folder, driven from outside by its commands and its server. Needs Linux."""

import fcntl
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks import timing
from benchmarks.generate import write_second_readings
from benchmarks.sandbox import environment
from benchmarks.visitor import Visitor

ROOT = Path(__file__).parent.parent
OWNER, SECOND_READER = "benchmark", "ann"
_SIGN_IN = f"""
from django.core.management import call_command; from django.test import Client; from library.models import Account
client, owner = Client(), Account.objects.create_superuser("{OWNER}")
client.force_login(owner, "django.contrib.auth.backends.ModelBackend")
Account.objects.create_user("{SECOND_READER}")
print(client.cookies["sessionid"].value); call_command("create_token", "{OWNER}")"""


@dataclass(frozen=True)
class Server:
    visitor: Visitor
    process: int

    def worker_megabytes(self, figure: str = "VmRSS") -> float:
        """The memory of the largest gunicorn worker. VmHWM gives its peak."""
        workers = [worker for child in _children(self.process) for worker in _children(child)]
        return max(int(_status(worker).split(f"{figure}:")[1].split()[0]) for worker in workers) * 1024 / 1e6


@dataclass(frozen=True)
class Installation:
    folder: Path
    checkout: Path = ROOT
    python: str = sys.executable
    settings: str = "booktags.settings"

    def run(self, *arguments: object) -> str:
        """Runs a command, and gives what it printed."""
        with self._start(*arguments, errors=subprocess.PIPE) as command:
            output, errors = command.communicate()
        assert not command.returncode, f"{arguments[0]} failed: {errors[-500:]}"
        return output

    def time(self, *arguments: object) -> float:
        """A command's milliseconds, with the start of Python and of Redis."""
        milliseconds = timing.once(lambda: self.run(*arguments))
        self._wait_for_redis()
        return milliseconds

    def make_accounts(self) -> None:
        keys = self.run("shell", "--verbosity=0", "--command", _SIGN_IN)
        (self.folder / "benchmark-keys").write_text(keys)

    def add_second_reader(self, library: Path) -> None:
        write_second_readings(library, readings := self.folder / "readings.jsonl")
        self.run("import_books", readings, "--account", SECOND_READER)

    @contextmanager
    def copy(self) -> Iterator["Installation"]:
        """A throwaway copy. This installation must not be in use."""
        self._wait_for_redis()
        copy = replace(self, folder=self.folder.with_name(f"{self.folder.name}-copy"))
        shutil.copytree(self.folder, copy.folder, ignore=shutil.ignore_patterns("*.sock"))
        os.sync()
        try:
            yield copy
        finally:
            copy._wait_for_redis()
            shutil.rmtree(copy.folder)

    @contextmanager
    def serving(self, workers: int = 2, open_library: str = "") -> Iterator[Server]:
        variables = {"BOOKTAGS_WORKERS": str(workers), "BOOKTAGS_OPENLIBRARY_URL": open_library}
        with self._start("serve", "--bind=127.0.0.1:0", variables=variables) as server:
            try:
                assert server.stdout
                port = re.findall(r":(\d+)/", server.stdout.readline())[0]
                visitor = Visitor(int(port), *(self.folder / "benchmark-keys").read_text().split())
                visitor.until_answered("/healthz")
                yield Server(visitor, server.pid)
            finally:
                server.terminate()

    def _start(
        self, *arguments: object, errors: int | None = None, variables: dict[str, str] | None = None
    ) -> "subprocess.Popen[str]":
        return subprocess.Popen(
            [self.python, "manage.py", *map(str, arguments)],
            cwd=self.checkout,  # gunicorn imports from there first.
            env=environment(self.folder, self.settings) | (variables or {}),
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        )

    def _wait_for_redis(self) -> None:
        """Waits while it saves its snapshot, which outlasts the last command. Stops one that a crash left running."""
        with (self.folder / "redis.lock").open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                with suppress(ProcessLookupError):
                    os.kill(int(lock.read()), signal.SIGTERM)
                fcntl.flock(lock, fcntl.LOCK_EX)


def _children(parent: int) -> list[int]:
    processes = (int(folder.name) for folder in Path("/proc").glob("[0-9]*"))
    return [process for process in processes if f"\nPPid:\t{parent}\n" in _status(process)]


def _status(process: int) -> str:
    try:
        return Path(f"/proc/{process}/status").read_text()
    except OSError:  # It has ended.
        return ""
