"""What gunicorn serves: event streams, which cost no thread, and Django for all else."""

import gc
import os
from typing import Any

import django
import django.http.response
import django.utils.http

from booktags import garbage
from booktags.connections import LONGEST_ADDRESS

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "booktags.settings")
django.setup()

from booktags import warming  # noqa: E402
from library.web import live  # noqa: E402
from library.web.serving.handler import Handler  # noqa: E402

# Django has no settings for these. It would refuse to redirect to a long search, and forget one at signing in.
django.http.response.MAX_URL_REDIRECT_LENGTH = 2 * LONGEST_ADDRESS  # type: ignore[attr-defined]
django.utils.http.MAX_URL_LENGTH = LONGEST_ADDRESS

pages = Handler()
warming.load_code()
garbage.collect_rarely()
gc.freeze()  # The collector then neither walks the code in each worker, nor makes each copy it.


async def application(scope: Any, receive: Any, send: Any) -> None:
    if scope["type"] == "websocket":
        await send({"type": "websocket.close"})
    elif scope["path"] == live.PATH:
        await live.stream(scope, receive, send)
    else:
        await pages(scope, receive, send)
