"""Gunicorn's settings and hooks, and its worker, which runs uvicorn."""

import os
import resource
import signal
import threading
import time
from functools import partial

import uvicorn
from gunicorn.workers.base import Worker

from booktags.serving import connections

OPEN_FILES = 4096

worker_class = f"{__name__}.UvicornWorker"
preload_app = True
# Event streams never finish by themselves, so this is how long Ctrl-C takes.
graceful_timeout = 1
loglevel = "warning"
control_socket_disable = True


class UvicornWorker(Worker):  # type: ignore[misc]
    """Runs uvicorn on gunicorn's socket. The uvicorn-worker package's would live on after gunicorn was killed."""

    def run(self) -> None:
        async def report_to_gunicorn() -> None:
            self.notify()
            if os.getppid() != self.ppid:
                server.should_exit = True

        config = uvicorn.Config(
            partial(connections.run_with_limits, self.wsgi),
            interface="asgi3",
            http=connections.Connection,
            h11_max_incomplete_event_size=4 * connections.LARGEST_HEAD,  # Ours comes first, with a better message.
            loop="asyncio",
            ws="none",
            lifespan="off",
            proxy_headers=False,  # It would replace the address that lockouts go by.
            server_header=False,
            access_log=False,
            log_config=None,
            log_level="error",
            timeout_keep_alive=self.cfg.keepalive,
            timeout_graceful_shutdown=graceful_timeout,
            callback_notify=report_to_gunicorn,
            timeout_notify=0,  # as often as it will, which is once a second
        )
        server = uvicorn.Server(config)
        server.run(self.sockets)


def post_fork(_arbiter: object, _worker: object) -> None:
    """Lets the worker open as many connections as its limits allow."""
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, min(OPEN_FILES, most)), most))


def post_worker_init(_worker: object) -> None:
    from booktags.serving import warming  # Needs Django set up.

    warming.start_loading_copies()


def when_ready(_arbiter: object) -> None:
    """Stops gunicorn if `booktags serve` is killed outright, so that the port is free for the next start."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os.killpg(0, signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
