import statistics
import time
from collections.abc import Callable, Mapping


def once(work: Callable[[], object]) -> float:
    """Milliseconds."""
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def median(work: Callable[[], object], seconds: float = 0.5, fewest: int = 3) -> float:
    """Milliseconds, over as many runs as fit the time. The caller warms up first."""
    times: list[float] = []
    while len(times) < fewest or sum(times) < seconds * 1000:
        times.append(once(work))
    return statistics.median(times)


def medians(works: Mapping[str, Callable[[], object]], rounds: int = 9) -> dict[str, float]:
    """Takes turns among short pieces of work, so that a noisy second on the machine does not fall on just one."""
    for work in works.values():
        work()
    times = [{name: median(work, seconds=0.15, fewest=1) for name, work in works.items()} for _ in range(rounds)]
    return {name: statistics.median(each[name] for each in times) for name in works}
