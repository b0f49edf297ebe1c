"""Runs gunicorn and the job worker as child processes. The socket is opened here, so failures get a plain message."""

import errno
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

EVERY_INTERFACE = ("0.0.0.0", "::")
# How long the gunicorn of a killed `serve` may need to let go of it.
SECONDS_FOR_A_PORT = 3
# So that a job worker that cannot start does not take a whole core.
SECONDS_BETWEEN_WORKERS = 3


def listen(bind: str) -> socket.socket:
    host, _, port = bind.rpartition(":")
    if not host or not host.isascii() or not port.isdecimal() or int(port) > 65535:
        raise ImproperlyConfigured(f"Give --bind as HOST:PORT, such as 127.0.0.1:8000, not {bind!r}.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    deadline = time.monotonic() + SECONDS_FOR_A_PORT
    while True:
        try:
            listener = socket.create_server((host.strip("[]"), int(port)), family=family, backlog=1024)
            # Gunicorn sets this only on sockets that it opens. Without it a small page waits 40 ms for an ACK.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            # Else the system takes megabytes of an unread export, and a slow reader seems silent until they are gone.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, 2**17)
            return listener
        except OSError as error:
            in_use = error.errno == errno.EADDRINUSE
            if not in_use or time.monotonic() > deadline:
                raise ImproperlyConfigured(
                    f"Cannot listen on {bind} ({'it is in use' if in_use else error.strerror}): "
                    "choose another address with 'serve --bind HOST:PORT'."
                ) from error
        time.sleep(0.1)


def address(listener: socket.socket) -> str:
    return f"http://{_host_names(listener)[0]}:{listener.getsockname()[1]}"


def serve(listener: socket.socket) -> int:
    """Returns gunicorn's exit status."""
    # A script's `./run &` hands SIGINT down ignored. Like gunicorn itself, stop on it all the same.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    hosts = ",".join([*settings.ALLOWED_HOSTS, *_host_names(listener)])
    gunicorn = subprocess.Popen(
        [
            sys.executable,
            "-P",  # Keeps the current folder off the import path.
            *("-m", "gunicorn", "booktags.serving.asgi", "--config=python:booktags.serving.gunicorn_config"),
            f"--bind=fd://{listener.fileno()}",
            f"--workers={settings.WORKERS}",
        ],
        env={**os.environ, "BOOKTAGS_ALLOWED_HOSTS": hosts},
        pass_fds=[listener.fileno()],
        start_new_session=True,
    )
    try:
        with _job_worker():
            return gunicorn.wait()
    finally:
        with suppress(ProcessLookupError):
            os.killpg(gunicorn.pid, signal.SIGTERM)
        gunicorn.wait()


@contextmanager
def _job_worker() -> Iterator[None]:
    """Has the worker running, and starts another whenever it ends, until the block does."""
    done = threading.Event()

    def keep_running() -> None:
        while not done.is_set():
            next_start = time.monotonic() + SECONDS_BETWEEN_WORKERS
            command = [sys.executable, "-P", "-m", "booktags.job_worker"]
            # The worker ends when its stdin does, which covers this process being killed outright.
            with suppress(OSError), subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as worker:
                while worker.poll() is None and not done.wait(0.1):
                    pass
                worker.kill()
            done.wait(next_start - time.monotonic())

    keeper = threading.Thread(target=keep_running, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        done.set()
        keeper.join()


def _host_names(listener: socket.socket) -> list[str]:
    host: str = listener.getsockname()[0]
    if host in EVERY_INTERFACE:
        return ["localhost", socket.gethostname(), f"{socket.gethostname()}.local"]
    return [f"[{host}]" if ":" in host else host]
