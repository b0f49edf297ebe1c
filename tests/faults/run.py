import itertools
import random
import time

from tests.faults.faults import NEED_SQLITE, Faults
from tests.faults.traffic import Traffic, starting_books
from tests.support.installation import free_port


def fault_run(installation, writes, faults, seed, names=None, say=print):
    """Goes through the faults in a seeded order, with an equal share of the writes after each."""
    installation.add_books(starting_books())
    installation.add_owner()
    token, port, choose = installation.run("create_token", "owner").strip(), free_port(), random.Random(seed)
    traffic = Traffic([installation.serve(port)], token, seed)
    breaker = Faults(installation, port, traffic, choose)
    names = names or [
        n for n in Faults.names() if n not in NEED_SQLITE or "DATABASE_URL" not in installation.environment
    ]
    rounds = (choose.sample(names, len(names)) for _ in itertools.count())
    longest_recovery = 0
    with traffic.running():
        traffic.wait_for_writes(10)
        for name in itertools.islice(itertools.chain.from_iterable(rounds), faults or len(names)):
            getattr(breaker, name)()
            started = time.monotonic()
            traffic.wait_for_writes(5)
            recovery = time.monotonic() - started
            longest_recovery = max(longest_recovery, recovery)
            say(f"{name}: writing again after {recovery:.1f} s, {traffic.writes:,} writes so far")
            traffic.wait_for_writes(writes // (faults or len(names)))
    traffic.audit(installation)
    return {
        "acknowledged writes": traffic.writes,
        "checked reads": traffic.counts["reads"],
        "answers of 503": traffic.counts[503],
        "writes whose answer was lost": list(traffic.tagged.values()).count(None),
        "slowest answer, s": round(traffic.longest_answer, 1),
        "longest time to recover, s": round(longest_recovery, 1),
    }
