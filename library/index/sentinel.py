from typing import Any

from redis.sentinel import SentinelConnectionPool


class SentinelPool(SentinelConnectionPool):
    """A pool of connections to the primary that Sentinel names, over TLS for a rediss:// URL.

    Left alone, that URL picks a plain TLS connection, which would take the primary's name for a host.
    """

    def __init__(self, *args: Any, connection_class: object = None, **options: Any) -> None:
        super().__init__(*args, ssl=connection_class is not None, **options)  # type: ignore[no-untyped-call]
