"""Times Booktags beside tantivy and SQL: python -m benchmarks.speed [--books N ...] [--file FILE ...]"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from benchmarks.generate import write_library
from benchmarks.report import report
from benchmarks.sandbox import empty_installation


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--books", type=int, nargs="*", default=[100_000, 1_000_000], help="sizes to generate")
    parser.add_argument("--file", type=Path, nargs="*", default=[], help="JSON Lines files to measure too")
    arguments = parser.parse_args()
    libraries = {}
    for source in [*arguments.books, *arguments.file]:
        name = source.name if isinstance(source, Path) else f"{source:,} books"
        print(name, file=sys.stderr)
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            libraries[name] = pool.submit(_measure, source).result()
    print(report(libraries))


def _measure(source: int | Path) -> dict[str, Any]:
    with empty_installation() as folder:
        from benchmarks.measure import measure  # Needs Django set up.

        if isinstance(source, Path):
            return measure(source, folder, is_generated=False)
        write_library(folder / "library.jsonl", source, described=True)
        return measure(folder / "library.jsonl", folder, is_generated=True)


if __name__ == "__main__":
    main()
