"""The pooled connection and the Lua scripts, with Redis's failures put into plain words."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import redis
from django.conf import settings
from django_redis import get_redis_connection
from redis.commands.core import Script

from library.errors import Unavailable
from library.index import keys

LUA = Path(__file__).with_name("lua")


class Moved(Exception):
    """The index is no longer at the revision that was being read."""


@cache
def client() -> redis.Redis:
    connection: redis.Redis = get_redis_connection()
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
        raise Unavailable(f"Redis refused a command ({error}): check the Redis server.") from error
    except redis.RedisError as error:
        advice = "it restarts by itself" if settings.PRIVATE_REDIS else "start it, or correct REDIS_URL"
        raise Unavailable(f"Redis is not answering: {advice}.") from error


def run(name: str, *arguments: str | bytes | int) -> Any:
    """Runs lua/<name>.lua."""
    with plain_errors():
        return _script(name)(args=arguments)


@cache
def _script(name: str) -> Script:
    flags, body = (LUA / f"{name}.lua").read_text().split("\n", 1)
    layout = ", ".join(f"{field} = '{pattern}'" for field, pattern in keys.LAYOUT.items())
    prelude = (LUA / "prelude.lua").read_text()
    return client().register_script(f"{flags}\nlocal key = {{{layout}}}\n{prelude}\n{body}")
