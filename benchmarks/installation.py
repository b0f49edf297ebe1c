"""A checkout of Booktags with a data folder, driven from outside by its commands and its server. Needs Linux."""

import fcntl
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks import timing
from benchmarks.generate import write_second_readings
from benchmarks.sandbox import environment
from benchmarks.visitor import Visitor

ROOT = Path(__file__).parent.parent
OWNER, SECOND_READER = "benchmark", "ann"
IDLE_TICKS = 10  # hundredths of a second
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

    def wait_until_idle(self) -> None:
        """Waits for what a new server does by itself, such as loading its copies and working out proposals."""
        before, deadline = -IDLE_TICKS, time.monotonic() + 300
        while (used := _ticks(self.process)) - before >= IDLE_TICKS:
            assert time.monotonic() < deadline, "The server never came to rest."
            before = used
            time.sleep(1.5)


@dataclass(frozen=True)
class Installation:
    folder: Path
    checkout: Path = ROOT
    python: str = sys.executable
    settings: str = "booktags.settings"
    variables: dict[str, str] = field(default_factory=dict)

    def run(self, *arguments: object) -> str:
        """Runs a command, and gives what it printed."""
        with self._start(*arguments, errors=subprocess.PIPE) as command:
            output, errors = command.communicate()
        assert not command.returncode, f"{arguments[0]} failed: {errors[-500:]}"
        return output

    def time(self, *arguments: object) -> float:
        """A command's milliseconds, with the start of Python and of Redis."""
        milliseconds = timing.once(lambda: self.run(*arguments))
        self.wait_for_redis()
        return milliseconds

    def make_accounts(self) -> None:
        keys = self.run("shell", "--verbosity=0", "--command", _SIGN_IN)
        (self.folder / "benchmark-keys").write_text(keys)

    def add_second_reader(self, library: Path) -> None:
        write_second_readings(library, readings := self.folder / "readings.jsonl")
        self.run("import_books", readings, "--account", SECOND_READER)

    def copy_to(self, folder: Path) -> "Installation":
        """This installation must not be in use."""
        shutil.copytree(self.folder, folder, ignore=shutil.ignore_patterns("*.sock"))
        os.sync()
        return replace(self, folder=folder)

    @contextmanager
    def copy(self) -> Iterator["Installation"]:
        """A throwaway copy."""
        self.wait_for_redis()
        copy = self.copy_to(self.folder.with_name(f"{self.folder.name}-copy"))
        try:
            yield copy
        finally:
            copy.wait_for_redis()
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

    def wait_for_redis(self) -> None:
        """Waits while it saves its snapshot, which outlasts the last command. Stops one that a crash left running."""
        with (self.folder / "redis.lock").open() as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                with suppress(ProcessLookupError):
                    os.kill(int(lock.read()), signal.SIGTERM)
                fcntl.flock(lock, fcntl.LOCK_EX)

    def _start(
        self, *arguments: object, errors: int | None = None, variables: dict[str, str] | None = None
    ) -> "subprocess.Popen[str]":
        return subprocess.Popen(
            [self.python, "manage.py", *map(str, arguments)],
            cwd=self.checkout,  # gunicorn imports from there first.
            env=environment(self.folder, self.settings) | self.variables | (variables or {}),
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        )


def _children(parent: int) -> list[int]:
    processes = (int(folder.name) for folder in Path("/proc").glob("[0-9]*"))
    return [process for process in processes if f"\nPPid:\t{parent}\n" in _status(process)]


def _ticks(process: int) -> int:
    """The processor time of a process and its descendants, those that have ended included."""
    figures = _status(process, "stat").rpartition(")")[2].split()
    return sum(map(int, figures[11:15])) + sum(map(_ticks, _children(process)))


def _status(process: int, file: str = "status") -> str:
    try:
        return Path(f"/proc/{process}/{file}").read_text()
    except OSError:  # It has ended.
        return ""
