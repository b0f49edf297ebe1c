"""The redis-server that Booktags runs for itself when REDIS_URL is not set.

Two file locks coordinate it, and the kernel frees both even after a SIGKILL. The server holds redis.lock, so
there is never a second one. Every process that needs the server shares redis.users, and the last one stops it.
"""

import fcntl
import hashlib
import os
import re
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from urllib.parse import quote

import redis
from django.core.exceptions import ImproperlyConfigured

from booktags.data_folder import try_lock

LONGEST_SOCKET_PATH = 100
SECONDS_TO_WAIT_FOR_AN_ANSWER = 45  # Another process's Redis may be loading or saving a large snapshot.
SECONDS_TO_WAIT_FOR_STOPPING = 1
OPTIONS = {
    "port": "0",
    "unixsocket": "redis.sock",
    "unixsocketperm": "600",
    "logfile": "redis.log",
    "loglevel": "warning",
    # The snapshot only shortens the next start, so failing to write one must not stop anything.
    "dbfilename": "redis.rdb",
    "save": "3600 1",
    "stop-writes-on-bgsave-error": "no",
    "shutdown-on-sigterm": "force",
    # Sets of ids up to this size take 4 bytes a member instead of about 50.
    "set-max-intset-entries": "8192",
}


def _socket_path(folder: Path) -> Path:
    """The socket lives in the data folder; where that path is too long, a short link leads to it."""
    path = folder / "redis.sock"
    if len(bytes(path)) <= LONGEST_SOCKET_PATH:
        return path
    links = Path(f"/tmp/booktags-{os.getuid()}")
    links.mkdir(mode=0o700, exist_ok=True)
    if links.lstat().st_uid != os.getuid():
        raise ImproperlyConfigured(f"{links} is someone else's: set BOOKTAGS_DATA_DIR to a shorter path.")
    link = links / hashlib.sha256(bytes(folder)).hexdigest()[:16]
    with suppress(FileExistsError):
        link.symlink_to(folder)
    return link / path.name


def url(folder: Path) -> str:
    return f"unix://{quote(str(_socket_path(folder)))}"


@contextmanager
def running(folder: Path) -> Iterator[None]:
    """Has the server running, and restarts it if it dies, until the block ends."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.25):
            with suppress(ImproperlyConfigured, OSError):
                _start_if_stopped(folder)

    watcher = threading.Thread(target=watch, daemon=True)
    with (folder / "redis.users").open("a") as users:
        fcntl.flock(users, fcntl.LOCK_SH)
        try:
            _wait_until_it_answers(folder)
            watcher.start()
            yield
        finally:
            done.set()
            if watcher.is_alive():
                watcher.join()
            fcntl.flock(users, fcntl.LOCK_UN)
            if try_lock(users):
                _stop(folder)


def _wait_until_it_answers(folder: Path) -> None:
    deadline = time.monotonic() + SECONDS_TO_WAIT_FOR_AN_ANSWER
    while not _answers(folder):
        if time.monotonic() > deadline:
            pid = (folder / "redis.lock").read_text().strip()
            raise ImproperlyConfigured(f"The private Redis is running but does not answer: run 'kill -9 {pid}'.")
        _start_if_stopped(folder)
        time.sleep(0.01)


def _start_if_stopped(folder: Path) -> None:
    with (folder / "redis.lock").open("a") as lock:
        if not try_lock(lock) or _start(folder, lock):
            return
        # A damaged snapshot, or one from another Redis version. The journal holds all that it did.
        (folder / OPTIONS["dbfilename"]).unlink(missing_ok=True)
        if not _start(folder, lock):
            raise ImproperlyConfigured(f"Redis would not start: see {folder / 'redis.log'}.")


def _program() -> str:
    """The installed Redis or Valkey that is new enough."""
    problem = "Redis is not installed: run 'sudo apt-get install redis-server' or 'brew install redis'"
    for program in filter(None, map(shutil.which, ("redis-server", "valkey-server"))):
        banner = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
        if not (too_old := re.search(r" v=([0-6]\.\S+)", banner)):
            return program
        problem = f"Redis {too_old[1]} is too old: install 7.0 or newer (packages.redis.io has it for Ubuntu 22.04)"
    raise ImproperlyConfigured(f"{problem}, or set REDIS_URL.")


def _start(folder: Path, lock: IO[str]) -> bool:
    program = _program()
    with (folder / OPTIONS["logfile"]).open("a") as log:
        server = subprocess.Popen(
            [program, *(word for name, value in OPTIONS.items() for word in (f"--{name}", value))],
            cwd=folder,
            env={**os.environ, "LC_ALL": "C"},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[lock.fileno()],
            start_new_session=True,  # Ctrl-C in one command must not take it from the others.
        )
    lock.truncate(0)
    print(server.pid, file=lock, flush=True)
    threading.Thread(target=server.wait, daemon=True).start()
    while server.returncode is None:
        if _answers(folder):
            return True
        time.sleep(0.01)
    return False


def _stop(folder: Path) -> None:
    path = folder / "redis.lock"
    with path.open("a") as lock:
        if not try_lock(lock):
            with suppress(ProcessLookupError):
                os.kill(int(path.read_text()), signal.SIGTERM)
            # A large index takes longer to save, and then the server finishes that and exits by itself.
            deadline = time.monotonic() + SECONDS_TO_WAIT_FOR_STOPPING
            while not try_lock(lock) and time.monotonic() < deadline:
                time.sleep(0.01)


def _answers(folder: Path) -> bool:
    with redis.Redis.from_url(url(folder), socket_timeout=2) as client:
        try:
            return bool(client.ping())
        except redis.RedisError:
            return False
