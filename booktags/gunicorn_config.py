"""Gunicorn's settings and hooks."""

import os
import resource
import signal
import threading
import time

from gunicorn.workers import gasgi

from booktags.connections import LONGEST_ADDRESS, Connection

OPEN_FILES = 4096

worker_class = "asgi"
asgi_lifespan = "off"
preload_app = True
# Event streams never finish by themselves, so this is how long Ctrl-C takes.
graceful_timeout = 1
loglevel = "warning"
control_socket_disable = True
# Every search lives in its address, which comes back as the Referer.
limit_request_line = limit_request_field_size = LONGEST_ADDRESS


def post_fork(_arbiter: object, _worker: object) -> None:
    """Gives the worker our kind of connection, for which gunicorn has no setting, and room for all that it may hold."""
    gasgi.ASGIProtocol = Connection
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, min(OPEN_FILES, most)), most))


def post_worker_init(_worker: object) -> None:
    from booktags import warming  # Needs Django set up.

    warming.start_loading_copies()


def when_ready(_arbiter: object) -> None:
    """Stops gunicorn if `booktags serve` is killed outright, so that the port is free for the next start."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os.killpg(0, signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
