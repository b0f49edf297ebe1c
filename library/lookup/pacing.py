"""Shares Open Library's limits between all the processes of an installation, through keys that expire in Redis."""

import time
from dataclasses import dataclass

from django.core.cache import caches

from library.index.connection import plain_errors

LONGEST_PAUSE = 15 * 60
SECONDS_BETWEEN_TRIES = 0.05


@dataclass
class Pace:
    name: str
    seconds: float  # between two requests

    def take_turn(self) -> bool:
        """Claims the right to send one request now, if it is free."""
        with plain_errors():
            return caches["pages"].add(f"pace:{self.name}", b"taken", self.seconds)

    def wait_for_turn(self, seconds: float) -> bool:
        """Claims a turn, unless none comes in this time."""
        deadline = time.monotonic() + seconds
        while not (is_ours := self.take_turn()) and time.monotonic() < deadline:
            time.sleep(SECONDS_BETWEEN_TRIES)
        return is_ours

    def pause(self, seconds: float) -> None:
        """Gives nobody a turn for this long."""
        with plain_errors():
            caches["pages"].set(f"pace:{self.name}", b"paused", max(self.seconds, min(seconds, LONGEST_PAUSE)))


# Open Library allows 180 searches and 400 covers a minute.
SEARCHES = Pace("searches", 1)
COVERS = Pace("covers", 0.25)
