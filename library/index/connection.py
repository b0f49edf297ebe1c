"""The pooled connection and the Lua scripts, with Redis's failures put into plain words."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import hiredis
import redis
from django.conf import settings
from django_redis import get_redis_connection
from redis.exceptions import NoScriptError
from redis.sentinel import SentinelConnectionPool

from library.errors import Unavailable
from library.index import keys

LUA = Path(__file__).with_name("lua")
# All that Booktags asks of Redis. These rules only add to what a user may do.
ACL = (
    "~book:* ~tag:* ~booktags:* ~booktags-cache:* &booktags:changes +@set +@sortedset +@hash +@string +@bitmap "
    "+@scripting +@transaction +@pubsub +del +unlink +exists +expire +scan +select +ping +info"
)
_DENIED_IN_A_SCRIPT = ("The user executing the script", "ACL failure in script")  # Redis 7.0, and later ones


class Moved(Exception):
    """The index is no longer at the revision that was being read."""


class Damaged(Moved):
    """A script found that a key has been lost."""


@cache
def client() -> redis.Redis:
    connection: redis.Redis = get_redis_connection("pages")
    return connection


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except redis.AuthenticationError as error:
        raise Unavailable("Redis refused the password: correct it in REDIS_URL.") from error
    except redis.OutOfMemoryError as error:
        raise Unavailable("Redis is out of memory: raise its maxmemory setting.") from error
    except redis.ResponseError as error:
        if str(error).startswith("STALE"):
            raise Moved from error
        if str(error).startswith("DAMAGED"):
            raise Damaged(str(error).removeprefix("DAMAGED ").partition(" script: ")[0]) from error
        if isinstance(error, redis.exceptions.NoPermissionError) or str(error).startswith(_DENIED_IN_A_SCRIPT):
            user = client().connection_pool.connection_kwargs.get("username") or "default"
            raise Unavailable(f"The Redis user lacks a permission. In Redis, run: ACL SETUSER {user} {ACL}") from error
        raise Unavailable(f"Redis refused a command ({error}): check the Redis server.") from error
    except redis.RedisError as error:
        advice = "it restarts by itself" if settings.PRIVATE_REDIS else "start it, or correct REDIS_URL"
        raise Unavailable(f"Redis is not answering: {advice}.") from error


def run(name: str, *arguments: str | bytes | int) -> Any:
    """Runs lua/<name>.lua and returns its reply."""
    source, digest = _script(name)
    with plain_errors():
        try:
            return exchange([encoded("EVALSHA", digest, 0, *arguments)])
        except NoScriptError:
            return exchange([encoded("EVAL", source, 0, *arguments)])


def encoded(*command: str | bytes | int) -> bytes:
    return hiredis.pack_command(command)  # type: ignore[arg-type, no-any-return]


def exchange(commands: list[bytes]) -> Any:
    """Sends encoded commands together and returns the last reply, at half the cost of the client's own path."""
    pool = client().connection_pool
    connection = pool.get_connection()
    unread = len(commands)
    try:
        connection.send_packed_command([b"".join(commands)])
        while True:
            unread -= 1
            reply = connection.read_response()
            if not unread:
                return reply
    finally:
        if unread:
            connection.disconnect()  # The replies still to come must not reach the next caller.
        pool.release(connection)


@cache
def _script(name: str) -> tuple[str, str]:
    flags, body = (LUA / f"{name}.lua").read_text().split("\n", 1)
    layout = ", ".join(f"{field} = '{pattern}'" for field, pattern in keys.LAYOUT.items())
    constants = f"local key, FORMAT = {{{layout}}}, '{keys.FORMAT}'"
    source = f"{flags}\n{constants}\n{(LUA / 'prelude.lua').read_text()}\n{body}"
    return source, hashlib.sha1(source.encode()).hexdigest()


class SentinelPool(SentinelConnectionPool):
    """A pool of connections to the primary that Sentinel names, over TLS for a rediss:// URL.

    Left alone, that URL picks a plain TLS connection, which would take the primary's name for a host.
    """

    def __init__(self, *args: Any, connection_class: object = None, **options: Any) -> None:
        super().__init__(*args, ssl=connection_class is not None, **options)  # type: ignore[no-untyped-call]
