import statistics
import time
from collections.abc import Callable


def once(work: Callable[[], object]) -> float:
    """Milliseconds."""
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def median(work: Callable[[], object], seconds: float = 0.5) -> float:
    """Milliseconds, over as many runs as fit the time, and at least three. The caller warms up first."""
    times: list[float] = []
    while len(times) < 3 or sum(times) < seconds * 1000:
        times.append(once(work))
    return statistics.median(times)
