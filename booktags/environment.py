"""Reads settings from the environment, refusing a bad value with one sentence that says what to do."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import environ
import tzlocal
from django.core.exceptions import ImproperlyConfigured
from redis.backoff import NoBackoff
from redis.connection import ConnectionPool, parse_url
from redis.retry import Retry

from booktags import private_redis


def text(name: str) -> str:
    return os.environ.get(name, "").strip()


def flag(name: str, *, default: bool = False) -> bool:
    value = text(name).lower()
    if value not in ("", "0", "false", "no", "off", "1", "true", "yes", "on"):
        raise ImproperlyConfigured(f"Set {name} to true or false, not {value!r}.")
    return value in ("1", "true", "yes", "on") if value else default


def number(name: str, default: int) -> int:
    value = text(name) or str(default)
    if not value.isdecimal() or int(value) < 1:
        raise ImproperlyConfigured(f"Set {name} to a whole number above 0, not {value!r}.")
    return int(value)


def time_zone() -> str:
    """The setting, or else the machine's zone, or UTC where the machine names none."""
    try:
        return ZoneInfo(text("BOOKTAGS_TIME_ZONE") or tzlocal.get_localzone_name() or "UTC").key
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise ImproperlyConfigured("Set BOOKTAGS_TIME_ZONE to a zone's name, such as America/Chicago.") from error


def url(name: str, schemes: tuple[str, ...], example: str, is_clear: Callable[[SplitResult], bool] = bool) -> str:
    """An address, if all of it will be used: the libraries that read one skip what they do not understand.

    The message leaves the value out, since it may hold a password.
    """
    value = text(name)
    try:
        parts = urlsplit(value)
        valid = parts.scheme in schemes and parts.port != 0 and bool(parts.hostname or parts.path)
        valid = valid and "#" not in value and _says_each_thing_once(parts) and is_clear(parts)
    except ValueError:
        valid = False
    if value and not valid:
        advice = " In a password, write / ? # as %2F %3F %23." if "@" in value else ""
        raise ImproperlyConfigured(f"Set {name} to an address like {example}, or unset it.{advice}")
    return value


def _says_each_thing_once(parts: SplitResult) -> bool:
    """Whether every option after the ? has a value, and repeats neither another nor the address itself."""
    options = parse_qsl(parts.query, keep_blank_values=True)
    path = parts.path.strip("/")
    given = {"host": parts.hostname, "port": parts.port, "password": parts.password, "dbname": path}
    given |= {"user": parts.username, "username": parts.username, "path" if parts.scheme == "unix" else "db": path}
    return len(dict(options)) == len(options) and all(value and not given.get(option) for option, value in options)


def _names_one_database(parts: SplitResult) -> bool:
    if "+" in parts.path:  # It would be read as a space.
        return False
    if parts.scheme == "sqlite":
        # With fewer than four slashes it would be memory, or another file in each working folder.
        return parts.path.startswith("//") and not parts.netloc and not parts.query
    # An @ in the path is the end of a password with a slash in it. With no host, a socket's folder may come first.
    return bool(re.fullmatch(r"/[^/@]+" if parts.hostname else r"(//[^@]+)?/[^/@]+", parts.path))


def _names_one_redis(parts: SplitResult) -> bool:
    if parts.scheme == "unix":
        return parts.path.startswith("/") and not parts.hostname and not parts.port
    return bool(parts.hostname and re.fullmatch(r"(/[0-9]+)?/?", parts.path))


def public_url() -> str:
    """The origin that people type, without a trailing slash."""
    parts = urlsplit(url("BOOKTAGS_PUBLIC_URL", ("https", "http"), "https://books.example.org").lower())
    if parts.path.strip("/") or (parts.scheme and not parts.hostname):
        raise ImproperlyConfigured("Set BOOKTAGS_PUBLIC_URL to a host of its own, with no path after it.")
    usual_port = {"https": ":443", "http": ":80"}.get(parts.scheme, "")
    return f"{parts.scheme}://{parts.netloc.removesuffix(usual_port)}" if parts.scheme else ""


def service_url(name: str, default: str) -> str:
    """Where an outside service is, without a trailing slash. Set but empty, it turns the service off."""
    if name not in os.environ:
        return default
    return url(name, ("https", "http"), default, lambda parts: bool(parts.hostname) and not parts.query).rstrip("/")


def language_model() -> tuple[str, str, str]:
    """The address, model and key of an OpenAI-compatible service. There is no default."""
    address = service_url("BOOKTAGS_LLM_URL", "http://localhost:11434/v1") if text("BOOKTAGS_LLM_URL") else ""
    if not re.fullmatch("[ -~]*", key := text("BOOKTAGS_LLM_KEY")):
        raise ImproperlyConfigured("Correct BOOKTAGS_LLM_KEY: it has a character that no key has.")
    return address.removesuffix("/chat/completions"), text("BOOKTAGS_LLM_MODEL"), key


def single_sign_on() -> tuple[str, str, str]:
    """An OpenID provider's issuer without a trailing slash, and our client's id and secret there: all, or none."""
    names = ("BOOKTAGS_OIDC_URL", "BOOKTAGS_OIDC_CLIENT_ID", "BOOKTAGS_OIDC_CLIENT_SECRET")
    missing = [name for name in names if not text(name)]
    if 0 < len(missing) < len(names):
        given = [name for name in names if name not in missing]
        raise ImproperlyConfigured(
            f"For single sign-on, also set {' and '.join(missing)}, or unset {' and '.join(given)}."
        )

    def is_clear(parts: SplitResult) -> bool:
        return bool(parts.hostname) and not parts.query and "@" not in parts.netloc

    issuer = url(names[0], ("https", "http"), "https://auth.example.org/realms/home", is_clear)
    return issuer.removesuffix("/.well-known/openid-configuration").rstrip("/"), text(names[1]), text(names[2])


def calibre() -> tuple[str, str, str]:
    """A library's folder or its Content server's address, and then the user and password, which are taken out of it."""
    value = text("BOOKTAGS_CALIBRE")
    if value.startswith(("/", "~")) or not re.search("[:@]", value):
        return value and os.path.abspath(os.path.expanduser(value)), "", ""  # noqa: PTH100, PTH111 (these never raise)
    with suppress(ValueError):
        parts = urlsplit(value)
        # An @ after the host is the end of a password with one of / ? # in it.
        is_clear = parts.port != 0 and not parts.query and "@" not in parts.path + parts.fragment
        if parts.scheme in ("http", "https") and parts.hostname and is_clear:
            plain = parts._replace(netloc=parts.netloc.rpartition("@")[2], path=f"{parts.path.rstrip('/')}/")
            return plain.geturl(), unquote(parts.username or ""), unquote(parts.password or "")
    raise ImproperlyConfigured(
        "Set BOOKTAGS_CALIBRE to a library's folder or an address like http://user:password@host:8080/#Library, "
        "or unset it. In a password, write / ? # % as %2F %3F %23 %25."
    )


def database(data_folder: Path) -> dict[str, Any]:
    example = "postgres://user:password@host/name or sqlite:////full/path/books.db"
    address = url("DATABASE_URL", ("postgres", "postgresql", "sqlite"), example, _names_one_database)
    config: dict[str, Any] = (
        environ.Env.db_url_config(address)
        if address
        else {"ENGINE": "django.db.backends.sqlite3", "NAME": str(data_folder / "booktags.sqlite3")}
    )
    config["CONN_MAX_AGE"] = None
    if config["ENGINE"].endswith("sqlite3"):
        config["NAME"] = os.path.realpath(config["NAME"])  # SQLite keeps its log beside the file, not beside a link.
        config["OPTIONS"] = {
            # A transaction takes the write lock as it begins: this is the catalogue's write lock.
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            # FULL makes a commit survive a power cut, on macOS only with fullfsync. See sqlite_log.py for the log.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON; "
            # An import touches pages all over the indexes; this keeps it from writing each one again and again.
            "PRAGMA cache_size=-48000",
        }
    else:
        config["CONN_HEALTH_CHECKS"] = True
        # Nothing may outlive a transaction, since behind PgBouncer the next one can be on another connection.
        config["DISABLE_SERVER_SIDE_CURSORS"] = True
        config["OPTIONS"] = {"connect_timeout": 5, **config.get("OPTIONS", {})}
        _check_postgres_options(config["OPTIONS"])
    return config


def _check_postgres_options(options: dict[str, Any]) -> None:
    from psycopg.pq import Conninfo  # Slow to import, and SQLite has no need of it.

    known = {"assume_role", *(option.keyword.decode() for option in Conninfo.get_defaults())}
    if options.keys() - known:
        raise ImproperlyConfigured("Correct DATABASE_URL: PostgreSQL does not know one of the options after the ?.")


def redis_cache(data_folder: Path) -> dict[str, Any]:
    example = "redis://:password@host:6379/0 or unix:///full/path/redis.sock?db=0"
    address = url("REDIS_URL", ("redis", "rediss", "unix"), example, _names_one_redis) or private_redis.url(data_folder)
    try:
        parsed = parse_url(address)
        ConnectionPool.from_url(address).make_connection()  # Checks the options, without connecting.
    except (ValueError, TypeError) as error:
        raise ImproperlyConfigured(f"Correct REDIS_URL: {error}") from error
    options: dict[str, Any] = {
        "SOCKET_CONNECT_TIMEOUT": 2,
        "SOCKET_TIMEOUT": 3,
        # Whoever can write to a shared Redis must not be able to run code here, as pickle would allow.
        "SERIALIZER": "library.web.page_cache.BytesSerializer",
    }
    if text("BOOKTAGS_SENTINELS"):
        options |= _sentinel_options(parsed)
    return {
        "BACKEND": "django_redis.cache.RedisCache",
        "LOCATION": [address],  # A plain string would be split into servers at each comma.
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
        "CONNECTION_POOL_CLASS": "library.index.connection.SentinelPool",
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
