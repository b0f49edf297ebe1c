"""Keeps all the processes of an installation within Open Library's rate limits, through keys that expire in Redis."""

import time
from dataclasses import dataclass

from django.core.cache import caches

from library.index.connection import plain_errors

LONGEST_PAUSE = 15 * 60
SECONDS_BETWEEN_TRIES = 0.05


@dataclass
class RateLimit:
    """Allows one request every `seconds`. The right to send one is a *slot*."""

    name: str
    seconds: float  # between two requests

    def try_acquire(self) -> bool:
        """Takes a slot if one is free now, and says whether it did."""
        with plain_errors():
            return caches["pages"].add(f"pace:{self.name}", b"taken", self.seconds)

    def acquire(self, seconds: float) -> bool:
        """Waits up to `seconds` for a slot, and says whether it got one."""
        deadline = time.monotonic() + seconds
        while not (is_ours := self.try_acquire()) and time.monotonic() < deadline:
            time.sleep(SECONDS_BETWEEN_TRIES)
        return is_ours

    def pause(self, seconds: float) -> None:
        """Gives out no slots for this long."""
        with plain_errors():
            caches["pages"].set(f"pace:{self.name}", b"paused", max(self.seconds, min(seconds, LONGEST_PAUSE)))


# Open Library allows 180 searches and 400 covers a minute.
SEARCHES = RateLimit("searches", 1)
COVERS = RateLimit("covers", 0.25)
