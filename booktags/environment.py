"""Reads settings from the environment, refusing a bad value with one sentence that says what to do."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured
from redis.backoff import NoBackoff
from redis.connection import ConnectionPool, parse_url
from redis.retry import Retry

from booktags import private_redis


def text(name: str) -> str:
    return os.environ.get(name, "").strip()


def flag(name: str) -> bool:
    value = text(name).lower()
    if value not in ("", "0", "false", "no", "off", "1", "true", "yes", "on"):
        raise ImproperlyConfigured(f"Set {name} to true or false, not {value!r}.")
    return value in ("1", "true", "yes", "on")


def number(name: str, default: int) -> int:
    value = text(name) or str(default)
    if not value.isdecimal() or int(value) < 1:
        raise ImproperlyConfigured(f"Set {name} to a whole number above 0, not {value!r}.")
    return int(value)


def url(name: str, schemes: tuple[str, ...], example: str) -> str:
    """The message leaves the value out, since it may hold a password."""
    value = text(name)
    try:
        parts = urlsplit(value)
        valid = parts.scheme in schemes and parts.port != 0 and bool(parts.hostname or parts.path)
    except ValueError:
        valid = False
    if value and not valid:
        raise ImproperlyConfigured(f"Set {name} to an address like {example}, or unset it.")
    return value


def public_url() -> str:
    """The origin that people type, without a trailing slash."""
    parts = urlsplit(url("BOOKTAGS_PUBLIC_URL", ("https", "http"), "https://books.example.org").lower())
    if parts.path.strip("/") or (parts.scheme and not parts.hostname):
        raise ImproperlyConfigured("Set BOOKTAGS_PUBLIC_URL to a host of its own, with no path after it.")
    usual_port = {"https": ":443", "http": ":80"}.get(parts.scheme, "")
    return f"{parts.scheme}://{parts.netloc.removesuffix(usual_port)}" if parts.scheme else ""


def database(data_folder: Path) -> dict[str, Any]:
    address = url("DATABASE_URL", ("postgres", "postgresql", "sqlite"), "postgres://user:password@host/name")
    config: dict[str, Any] = (
        environ.Env.db_url_config(address)
        if address
        else {"ENGINE": "django.db.backends.sqlite3", "NAME": str(data_folder / "booktags.sqlite3")}
    )
    config["CONN_MAX_AGE"] = None
    if config["ENGINE"].endswith("sqlite3"):
        config["OPTIONS"] = {
            # A transaction takes the write lock as it begins: this is the catalogue's write lock.
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            # FULL makes a commit survive a power cut.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; "
            # An import touches pages all over the indexes; these keep it from writing each one again and again.
            "PRAGMA cache_size=-48000; PRAGMA wal_autocheckpoint=30000; PRAGMA journal_size_limit=128000000",
        }
    else:
        config["CONN_HEALTH_CHECKS"] = True
        config["OPTIONS"] = {"connect_timeout": 5, "options": "-c lock_timeout=30s", **config.get("OPTIONS", {})}
    return config


def redis_cache(data_folder: Path) -> dict[str, Any]:
    address = url("REDIS_URL", ("redis", "rediss", "unix"), "redis://localhost:6379/0") or private_redis.url(
        data_folder
    )
    try:
        parsed = parse_url(address)
        ConnectionPool.from_url(address).make_connection()  # Checks the options, without connecting.
    except (ValueError, TypeError) as error:
        raise ImproperlyConfigured(f"Correct REDIS_URL: {error}") from error
    options: dict[str, Any] = {
        "SOCKET_CONNECT_TIMEOUT": 2,
        "SOCKET_TIMEOUT": 3,
        # Whoever can write to a shared Redis must not be able to run code here, as pickle would allow.
        "SERIALIZER": "library.page_cache.BytesSerializer",
    }
    if text("BOOKTAGS_SENTINELS"):
        options |= _sentinel_options(parsed)
    return {
        "BACKEND": "django_redis.cache.RedisCache",
        "LOCATION": address,
        "KEY_PREFIX": "booktags-cache",
        "OPTIONS": options,
    }


def _sentinel_options(redis_url: dict[str, Any]) -> dict[str, Any]:
    sentinels = [item.rpartition(":") for item in text("BOOKTAGS_SENTINELS").replace(",", " ").split()]
    if "host" not in redis_url or not all(host and port.isdecimal() for host, _, port in sentinels):
        raise ImproperlyConfigured(
            "Set BOOKTAGS_SENTINELS to HOST:PORT,HOST:PORT and REDIS_URL to redis://:PASSWORD@PRIMARY_NAME/0."
        )
    uses_tls = "connection_class" in redis_url
    tls = {name: value for name, value in redis_url.items() if name.startswith("ssl_")}
    return {
        "CONNECTION_FACTORY": "django_redis.pool.SentinelConnectionFactory",
        "CONNECTION_POOL_CLASS": "library.index.sentinel.SentinelPool",
        "SENTINELS": [(host.strip("[]"), int(port)) for host, _, port in sentinels],
        "SENTINEL_KWARGS": {
            "password": text("BOOKTAGS_SENTINEL_PASSWORD") or None,
            "ssl": uses_tls,
            "socket_timeout": 1,
            "socket_connect_timeout": 1,
            "retry": Retry(NoBackoff(), 0),  # The next Sentinel is a better try than the same one again.
            **tls,
        },
    }
