"""Gunicorn's settings and hooks."""

import os
import signal
import threading
import time

worker_class = "asgi"
asgi_lifespan = "off"
preload_app = True
# Event streams never finish by themselves, so this is how long Ctrl-C takes.
graceful_timeout = 1
loglevel = "warning"
control_socket_disable = True
# The largest that gunicorn allows: every search lives in its URL.
limit_request_line = 8190


def when_ready(_arbiter: object) -> None:
    """Stops gunicorn if `booktags serve` is killed outright, so that the port is free for the next start."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os.killpg(0, signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
