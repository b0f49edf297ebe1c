"""All the measurements of one library."""

import gc
import os
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import pages, timing
from benchmarks.dataset import Answer, Dataset
from benchmarks.installation import Installation
from benchmarks.load import mixed_load
from benchmarks.postgres import running_postgres
from benchmarks.sql_peer import POSTGRES_SETTINGS, PostgresPeer, SqlitePeer
from benchmarks.tantivy_peer import TantivyPeer
from library.index.connection import client
from library.journal.catch_up import catch_up
from library.journal.reads import read
from library.models import Book
from library.operations.tags import nest_tag
from library.query.tree import Query
from library.search.matching import understand
from library.search.results import search
from library.text import tags
from library.web import addresses

# A child reports its own peak, since a forked one would start from this process's.
IMPORT = """import sys, pathlib; from booktags.cli import main; main()
print(pathlib.Path('/proc/self/status').read_text().split('VmHWM:')[1].split()[0])"""


def measure(path: Path, folder: Path, *, is_generated: bool) -> dict[str, Any]:
    installation = Installation(folder, settings="benchmarks.settings")
    installation.make_accounts()
    redis: Any = client()
    redis.config_set("slowlog-log-slower-than", 2000, "slowlog-max-len", 100_000, "save", "")
    data = Dataset.read(path)
    for child, parent in data.nesting:
        nest_tag(None, child, parent)
    figures = _time_loading(path)
    figures["redis MB"] = redis.info("memory")["used_memory"] / 1e6
    if is_generated:
        installation.add_second_reader(path)

    _say("loading the peers")
    figures["books"] = books = len(data.books)
    assert Book.objects.count() == books, "The file has repeated books: import it, and measure its export."
    shapes = data.shapes()
    figures |= _time_queries(data, shapes, folder)

    _say("timing pages")
    with installation.serving() as server:
        visitor = server.visitor
        figures["pages"] = pages.time_pages(visitor, shapes, figures["shapes"]["large OR large"]["matches"], books)
        # Under load the clients compete with Redis for the cores, and SLOWLOG would count their time too.
        slowest = max(redis.slowlog_get(100_000), key=lambda call: call["duration"], default={"duration": 0})
        figures["longest call"] = slowest["duration"] / 1000
        figures["pages"] |= pages.time_with_open_tabs(visitor, shapes)
        figures["bulk"] = pages.time_bulk_edit(visitor)
        figures["load"] = mixed_load(visitor, [addresses.browse(query) for query in shapes.values()], books)
    return figures


def _time_loading(path: Path) -> dict[str, Any]:
    gc.freeze()  # The peers' rows are millions of objects, which the collector must not walk during timings.
    _say("importing")
    output: list[bytes] = []
    command = [sys.executable, "-c", IMPORT, "import_books", str(path)]
    import_time = timing.once(lambda: output.append(subprocess.check_output(command)))
    _say("rebuilding")
    client().flushall(asynchronous=True)
    return {
        "import": import_time,
        "import MB": int(output[0].split()[-1]) * 1024 / 1e6,
        "rebuild": timing.once(catch_up),
    }


def _time_queries(data: Dataset, shapes: dict[str, Query], folder: Path) -> dict[str, Any]:
    answers = {name: _answer(str(query)) for name, query in shapes.items()}
    rows: dict[str, dict[str, float]] = {name: {"matches": answers[name].matches} for name in shapes}
    ours: dict[str, list[float]] = {name: [] for name in shapes}
    theirs: dict[str, list[float]] = {name: [] for name in shapes}

    def record(peer: str, name: str, answer: Answer, milliseconds: float) -> None:
        assert answer.agrees_with(answers[name]), f"{peer} disagrees on {name}:\n{answer}\n{answers[name]}"
        rows[name][peer] = milliseconds

    with running_postgres(*POSTGRES_SETTINGS) as postgres:
        peers = {
            "SQLite": SqlitePeer(data, folder / "peer.db"),
            "PostgreSQL": PostgresPeer(data, postgres.url("postgres")),
        }
        engine = TantivyPeer(data, folder / "tantivy", peers["SQLite"].connection)
        os.sync()
        by_tantivy = {name: engine.fastest(query) for name, query in shapes.items()}
        for label, peer in peers.items():
            _say(f"timing {label} and tantivy")
            for name, query in shapes.items():
                answer, milliseconds, rows[name][f"{label} facets"] = peer.time(query)
                record(label, name, answer, milliseconds)
                # A round of ours and tantivy's after each of SQL's, so that a slow minute falls on every side.
                for shape in shapes:
                    ours[shape].append(timing.median(partial(_answer, str(shapes[shape])), seconds=0.05))
                    theirs[shape].append(timing.median(by_tantivy[shape], seconds=0.05))
    for name in shapes:
        rows[name]["Booktags"] = statistics.median(ours[name])
        record("tantivy", name, by_tantivy[name](), statistics.median(theirs[name]))
    return {"shapes": rows}


def _answer(typed: str) -> Answer:
    """From the query's text, as a page does it."""
    found = read(lambda snapshot: search(snapshot, understand(typed)))
    return Answer(found.count, [book.id for book in found.books], [(tags.identity(t), n) for t, n in found.facets])


def _say(step: str) -> None:
    print(f"  {step}", file=sys.stderr)
