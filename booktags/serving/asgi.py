"""The application that gunicorn loads, once, before it forks its workers."""

import gc
import os
from typing import Any

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "booktags.settings")
django.setup()

from booktags.serving import live, warming  # noqa: E402
from booktags.serving.handler import Handler  # noqa: E402

pages = Handler()
warming.load_code()
gc.freeze()  # The collector then neither walks the code in each worker, nor makes each copy it.


async def application(scope: Any, receive: Any, send: Any) -> None:
    await (live.stream if scope["path"] == live.PATH else pages)(scope, receive, send)
