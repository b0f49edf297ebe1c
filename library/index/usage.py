"""Page views and readers by day. These alone are not in the journal, and start again if Redis is wiped."""

from datetime import date, timedelta
from typing import NamedTuple

from library.index.connection import run

KEPT_FOR = timedelta(days=90)


class Usage(NamedTuple):
    hits: int
    misses: int
    uncached: int
    readers: int

    @property
    def views(self) -> int:
        return self.hits + self.misses + self.uncached


def count_view(day: date, cache_result: str | None, account_id: int | None) -> None:
    run("count_view", str(day), int(KEPT_FOR.total_seconds()), cache_result or "uncached", account_id or "")


def usage(first_day: date, days: int) -> Usage:
    return Usage(*run("usage", *(str(first_day + timedelta(offset)) for offset in range(days))))
