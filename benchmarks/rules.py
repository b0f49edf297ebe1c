"""What rules add to the cost of an import and of an edit: python -m benchmarks.rules FILE --rules 50"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.sandbox import empty_installation

WORDS = """history poetry drama travel science war love children adventure biography religion music art sea england
    france america philosophy humor mystery"""
SEARCHES = ["subject:{0}", "{0} -tag:fiction", 'title:"of {0}" OR subject:="{0}" OR (tag:{0} year:..1900)']


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--rules", type=int, default=50, help="up to 60")
    arguments = parser.parse_args()
    with empty_installation():
        measure(arguments.file, arguments.rules)


def measure(file: Path, rules: int) -> None:
    # These need Django set up.
    from library.importing.formats.recognition import open_file
    from library.importing.importer import import_books
    from library.journal.origins import origins_at
    from library.journal.reads import read
    from library.operations.books import edit_book
    from library.operations.undo import undo
    from library.query.parser import parse
    from library.tidying.rules.operations import make_rule

    searches = [search.format(word) for word in WORDS.split() for search in SEARCHES]
    for number, search in enumerate(searches[:rules]):
        make_rule(None, parse(search), [f"rule {number}"])
    print(f"Import: {_seconds(lambda: import_books(None, open_file(file), file.name)):.1f} s")
    print(f"Tags given: {sum(map(len, read(origins_at).by_rules.values())):,}")
    edits = [_seconds(partial(edit_book, None, book, {"title": "Of war and the sea"})) for book in range(1, 51)]
    print(f"One edit: {median(edits) * 1000:.1f} ms")
    if change := edit_book(None, 1, {"notes": "Undone"}).change:
        undo(None, change.pk)
    print(f"The first edit after an undo: {_seconds(lambda: edit_book(None, 1, {'notes': 'Kept'})) * 1000:.1f} ms")


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


if __name__ == "__main__":
    main()
