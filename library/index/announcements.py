"""Waits for changes, for live pages: apply.lua publishes a message after each entry."""

import time
from collections.abc import Iterator

import redis

from library.index import keys
from library.index.connection import client

LONGEST_SILENCE = 2


def announcements() -> Iterator[None]:
    """Yields whenever the index may have changed: after a burst of entries, a silence or a failure. It never ends."""
    while True:
        try:
            with client().pubsub() as subscription:
                subscription.subscribe(keys.LAYOUT["announcements"])
                while True:
                    if not subscription.get_message(timeout=LONGEST_SILENCE):
                        subscription.ping()  # Finds a connection that has died without closing.
                        subscription.get_message(timeout=LONGEST_SILENCE)
                    while subscription.get_message():
                        pass
                    yield
        except redis.RedisError:  # Also for an ACL user without the channel, whose listeners thus poll.
            time.sleep(LONGEST_SILENCE / 4)
            yield
