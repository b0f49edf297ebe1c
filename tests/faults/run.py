import itertools
import random
import time
from contextlib import ExitStack

from tests.faults.faults import NEED_SQLITE, Faults
from tests.faults.jobs import Asking, Syncing
from tests.faults.traffic import Traffic, starting_books
from tests.support.calibre import HAS_CALIBRE
from tests.support.installation import free_port


def fault_run(installation, writes, faults, seed, names=None, with_jobs=None, say=print):
    """Goes through the faults in a seeded order, with an equal share of the writes after each.

    A language model's job and a sync are under way during the faults named in `with_jobs`, or else during all.
    """
    installation.add_books(starting_books())
    accounts = {}
    for account in ("owner", "other"):
        installation.add_owner(account)
        accounts[account] = installation.run("create_token", account).strip()
    port, choose = free_port(), random.Random(seed)
    traffic = Traffic([f"http://127.0.0.1:{port}"], accounts["owner"], seed, accounts)
    breaker = Faults(installation, port, traffic, choose)
    asking, syncing = Asking(installation, traffic, choose), Syncing(installation, traffic, choose)
    jobs = [] if with_jobs == [] else [asking, syncing] if HAS_CALIBRE else [asking]
    names = names or [
        n for n in Faults.names() if n not in NEED_SQLITE or "DATABASE_URL" not in installation.environment
    ]
    rounds = (choose.sample(names, len(names)) for _ in itertools.count())
    longest_recovery = 0
    with ExitStack() as stack:
        for job in jobs:
            job.set_up(stack)
        installation.serve(port)
        stack.enter_context(traffic.running())
        traffic.wait_for_writes(10)
        for name in itertools.islice(itertools.chain.from_iterable(rounds), faults or len(names)):
            wanted = traffic.writes + writes // (faults or len(names))
            under_way = jobs if with_jobs is None or name in with_jobs else []
            for job in under_way:
                job.start()
            asking.may_answer.set()
            getattr(breaker, name)()
            started = time.monotonic()
            traffic.wait_for_writes(5)
            recovery = time.monotonic() - started
            longest_recovery = max(longest_recovery, recovery)
            say(f"{name}: writing again after {recovery:.1f} s, {traffic.writes:,} writes so far")
            for job in under_way:
                job.finish()
            traffic.wait_for_writes(wanted - traffic.writes)
        traffic.wait_for_writes(writes - traffic.writes)
    traffic.audit(installation)
    return {
        "acknowledged writes": traffic.writes,
        "of those, to private tags": traffic.private_writes,
        "faults that began during a sync with Calibre": syncing.under_way,
        "faults that began during a language model's job": asking.under_way,
        "jobs that stopped as Redis was away, and were told to go on": asking.stopped + syncing.stopped,
        "checked reads": traffic.counts["reads"],
        "answers of 503": traffic.counts[503],
        "writes whose answer was lost": list(traffic.tagged.values()).count(None),
        "slowest answer, s": round(traffic.longest_answer, 1),
        "longest time to recover, s": round(longest_recovery, 1),
    }
