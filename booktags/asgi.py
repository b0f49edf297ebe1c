"""Event streams wait in the event loop, where they cost no thread. All else is Django on a fixed pool of threads.

Django's own ASGI handler would start a thread, and so a database connection, for every request.
"""

import os
from typing import Any

from a2wsgi import WSGIMiddleware
from django.core.wsgi import get_wsgi_application

THREADS = 8

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "booktags.settings")
pages = WSGIMiddleware(get_wsgi_application(), workers=THREADS)  # type: ignore[arg-type]

from django.urls import get_resolver  # noqa: E402

from library import live  # noqa: E402

# Loads the views once, before gunicorn forks, rather than during each worker's first request.
get_resolver().resolve("/")


async def application(scope: Any, receive: Any, send: Any) -> None:
    if scope["type"] == "http" and scope["path"] == live.PATH:
        await live.stream(scope, receive, send, pages.executor)
    else:
        await pages(scope, receive, send)
