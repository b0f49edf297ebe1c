"""Reads settings from the environment, refusing a bad value with one sentence that says what to do."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured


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
        config["OPTIONS"] = {"connect_timeout": 5, **config.get("OPTIONS", {})}
    return config
