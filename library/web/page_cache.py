"""Rendered pages, kept in Redis through django-redis.

A page is stored with a fingerprint of all that it depends on, the revision included, so nothing ever needs
invalidating. It goes into one of a fixed number of slots, so no crawl can grow the cache.
"""

import gzip
import hashlib
import io
import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import Any

from django.conf import settings
from django.contrib.messages import get_messages
from django.core.cache import caches
from django.http import HttpRequest, HttpResponse, HttpResponseNotModified
from django.middleware.csrf import get_token
from django.middleware.gzip import GZipMiddleware, re_accepts_gzip
from django.template.response import TemplateResponse
from django.views.decorators.http import require_safe

from library.errors import Unavailable
from library.index.connection import plain_errors
from library.index.snapshot import Snapshot
from library.journal import head
from library.journal.reads import read
from library.journal.saved_copies import code_hash
from library.models.accounts import Layout
from library.web.access import View, account_of, is_in_background
from library.web.frame import frame_of

LAYOUT_COOKIE = "booktags_layout"
SLOTS = 1024
LARGEST_PAGE = 64 * 1024  # compressed
TTL = 600


def layout_of(request: HttpRequest) -> str:
    """The layout that the account has chosen, or that a visitor's cookie names."""
    account = account_of(request)
    chosen = account.layout if account else request.COOKIES.get(LAYOUT_COOKIE, "")
    return chosen if chosen in Layout.values else Layout.LIST.value


class BytesSerializer:
    """Stores bytes as they are, in place of pickle."""

    def __init__(self, options: dict[str, Any]) -> None:
        pass

    def dumps(self, value: bytes) -> bytes:
        return value

    loads = dumps


def cached_page(view: Callable[..., HttpResponse], also_by: Callable[[], object] = str) -> View:
    """Serves a view's page from the cache, or renders and stores it.

    The view takes the request and a snapshot, and leaves rendering for later with a TemplateResponse. `also_by` gives
    whatever else the page depends on, outside the journal.
    """

    @wraps(view)
    @require_safe
    def cached(request: HttpRequest, **arguments: Any) -> HttpResponse:
        # A message is shown once, so a page with one is neither served from the cache nor stored.
        cacheable = not settings.DEBUG and (is_in_background(request) or not len(get_messages(request)))
        variant = _variant(request)
        slot = f"page:{int(variant[:8], 16) % SLOTS}"
        variant += str(also_by())
        if cacheable and (response := _cached_response(request, slot, _etag(variant, head.latest()))):
            return response

        snapshot, frame, response = read(
            lambda snapshot: (snapshot, frame_of(request, with_shelves=True), view(request, snapshot, **arguments))
        )
        if isinstance(response, TemplateResponse):
            response.context_data = {**(response.context_data or {}), "version": snapshot.version, "frame": frame}
            response.render()
        if not cacheable or response.status_code != 200:
            return _with_cache_headers(response, "miss")
        etag, compressed = _etag(variant, snapshot), _compressed(response.content)
        if len(page := etag.encode() + compressed) <= LARGEST_PAGE:
            with suppress(Unavailable), plain_errors():
                caches["pages"].set(slot, page, TTL)
        return _with_cache_headers(_respond(request, etag, compressed, response), "miss")

    return cached


def _compressed(content: bytes) -> bytes:
    """Compresses at the quickest level. As in Django's middleware, a name of random length counters BREACH."""
    name, compressed = "a" * secrets.randbelow(GZipMiddleware.max_random_bytes), io.BytesIO()
    with gzip.GzipFile(name, "wb", compresslevel=1, fileobj=compressed, mtime=0) as file:
        file.write(content)
    return compressed.getvalue()


def _cached_response(request: HttpRequest, slot: str, etag: str) -> HttpResponse | None:
    with plain_errors():
        page = caches["pages"].get(slot)
    if not page or not page.startswith(etag.encode()):
        return None
    return _with_cache_headers(_respond(request, etag, page[len(etag) :], HttpResponse()), "hit")


def _respond(request: HttpRequest, etag: str, compressed: bytes, response: HttpResponse) -> HttpResponse:
    """Sends the page as the cache holds it, so that the middleware need not compress it a second time."""
    if etag in request.META.get("HTTP_IF_NONE_MATCH", ""):
        response = HttpResponseNotModified()
    elif re_accepts_gzip.search(request.META.get("HTTP_ACCEPT_ENCODING", "")):
        response.content, response["Content-Encoding"] = compressed, "gzip"
    elif not response.content:
        response.content = gzip.decompress(compressed)
    response["ETag"], response["Vary"] = f"W/{etag}", "Accept-Encoding"
    return response


def _with_cache_headers(response: HttpResponse, result: str) -> HttpResponse:
    response["Cache-Control"] = "private, no-cache"
    response["X-Cache"] = result
    return response


def _variant(request: HttpRequest) -> str:
    """A hash of all that a page depends on besides the revision."""
    viewer = None
    if account := account_of(request):
        if "CSRF_COOKIE" not in request.META:
            get_token(request)
        viewer = (account.reader, account.username, account.role, request.META["CSRF_COOKIE"])
    parts = (release(), settings.PUBLIC_READING, settings.OPENLIBRARY_URL, request.get_full_path(), viewer)
    return hashlib.sha256(repr((parts, layout_of(request))).encode()).hexdigest()[:32]


def _etag(variant: str, snapshot: Snapshot) -> str:
    return f'"{variant}-{snapshot.stamp}-{snapshot.links_stamp}"'  # The last also follows the accounts' names.


@cache
def release() -> str:
    """A hash of the code, the templates and the static files, so that an upgrade shows no old page."""
    files = [*settings.TEMPLATES_DIR.rglob("*.html"), *settings.STATIC_ROOT.glob("staticfiles.json")]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(files))).hexdigest() + code_hash()
