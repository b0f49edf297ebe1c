"""Where the index stands, and starting it again from nothing."""

from typing import Any, NamedTuple

from library.errors import Unavailable
from library.index import keys
from library.index.connection import client, plain_errors, run

CLEARING = "clearing"


class HasEvicted(Unavailable):
    """Any key of the index may be gone."""


class State(NamedTuple):
    """All empty when Redis holds no index. At revision 0 the stamp is the catalogue's token."""

    catalogue: str
    revision: int
    stamp: str


def current() -> State:
    with plain_errors():
        values: Any = client().hmget(keys.STATE, ["catalogue", "revision", "stamp"])
    catalogue, revision, stamp = (value.decode() if value else "" for value in values)
    return State(catalogue, int(revision or 0), stamp)


def check_server() -> None:
    with plain_errors():
        info: Any = client().info()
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
    run("restart", seen.stamp, catalogue)


def clear_some() -> None:
    run("clear", *(f"^{pattern.replace('*', '.*')}$" for pattern in keys.PATTERNS))
