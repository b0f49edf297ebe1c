"""Which revision the index is at, and clearing it for a rebuild."""

import logging
from typing import Any, NamedTuple

from redis.exceptions import NoPermissionError

from library.errors import Unavailable
from library.index import keys
from library.index.connection import Damaged, client, plain_errors, run

CLEARING = "clearing"

logger = logging.getLogger(__name__)


class HasEvicted(Unavailable):
    """Redis has evicted keys to free memory, so any key of the index may be gone."""


class State(NamedTuple):
    """Which catalogue the index belongs to, and the last entry that it has applied.

    All is empty when Redis holds no index. At revision 0 the stamp is the catalogue's token.
    """

    catalogue: str
    revision: int
    stamp: str
    is_outdated: bool


def current() -> State:
    with plain_errors():
        values: Any = client().hmget(keys.STATE, ["catalogue", "revision", "stamp", "format"])
        values[0] = values[0] or client().get(keys.LAYOUT["owner"])
    catalogue, revision, stamp, its_format = (value.decode() if value else "" for value in values)
    return State(catalogue, int(revision or 0), stamp, its_format != keys.FORMAT)


def check_server() -> None:
    """Refuses a Redis that is too old, or that may evict the index's keys."""
    with plain_errors():
        try:
            info: Any = client().info()
        except NoPermissionError:
            # INFO counts as @dangerous. Without it the policy is unknown, but the scripts notice what is evicted.
            told: Any = client().eval("return redis.REDIS_VERSION or '6'", 0)
            info = {"redis_version": told.decode(), "maxmemory_policy": ""}
    version = str(info["redis_version"])
    if int(version.split(".")[0]) < 7:
        raise Unavailable(f"Redis {version} is too old: upgrade it to 7.0 or newer.")
    if info["maxmemory_policy"].startswith("allkeys"):
        raise (HasEvicted if info["evicted_keys"] else Unavailable)(
            f"Redis may silently drop tags under maxmemory-policy {info['maxmemory_policy']}: "
            "set it to volatile-lru or noeviction."
        )


def any_index_key() -> str | None:
    with plain_errors():
        for pattern in keys.PATTERNS:
            for name in client().scan_iter(match=pattern, count=1000):
                return str(name.decode(errors="replace"))
    return None


def restart(seen: State, catalogue: str) -> None:
    """Marks the index for clearing, unless another process has changed it since `seen`."""
    run("restart", seen.stamp, catalogue)


def mark_damaged(stamp: str, catalogue: str, damage: Damaged) -> None:
    """Marks a damaged index for rebuilding, unless it has left that stamp already."""
    logger.warning("The tag index lacks a key (%s), and will be rebuilt.", damage)
    run("restart", stamp, catalogue)


def clear_some() -> None:
    """Deletes the next thousand keys or so, so that clearing never stalls Redis."""
    run("clear", *(f"^{pattern.replace('*', '.*')}$" for pattern in keys.PATTERNS))
