"""How good the proposed tags are: python -m benchmarks.proposals FILE --model FOLDER

FILE is JSON Lines of books with their true `genres`, which the product never sees. A simulated owner answers screen
after screen for each genre, started alone. The library has all the books, but the figures count one half, split by
author: the weights were set on the other.
"""

import argparse
import gzip
import json
import zlib
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

from django.conf import settings

from benchmarks.sandbox import empty_installation

SCREEN = 24
GENRES = """Fantasy, History, Historical Fiction, Mystery, Romance, Philosophy, Biography, Science Fiction, Humor,
    Young Adult, Thriller, Childrens, Crime, Short Stories, Religion, Memoir, Politics, Horror, Science, Psychology,
    Poetry, Essays, War, Self Help, Graphic Novels, Art, Mythology, Travel, Business, Plays"""
NO_STARTERS = """Chick Lit, France, Christian, Urban Fantasy, High Fantasy, Magic, American History, Vampires,
    Space Opera, Japan, Africa, Time Travel, Magical Realism, World War II, Picture Books, Italy, Historical Romance,
    Middle Grade"""

Truth = dict[int, set[str]]  # book -> its genres


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", type=Path, help="the sentence model's folder; without it, none is used")
    parser.add_argument("--without", action="append", default=[], metavar="FIELD", help="such as description")
    parser.add_argument("--half", choices=["unseen", "tuning", "both"], default="unseen")
    arguments = parser.parse_args()
    with gzip.open(arguments.file) as file:
        books = [json.loads(line) for line in file]
    with empty_installation() as folder:
        settings.MODEL_DIR = arguments.model or settings.MODEL_DIR
        truth = load(books, folder, arguments.without)
        for line in report(books, truth, arguments.half):
            print(line)


def load(books: list[dict[str, Any]], folder: Path, without: list[str]) -> Truth:
    # These need Django set up.
    from library.importing.formats.recognition import open_file
    from library.importing.importer import import_books
    from library.jobs.runs import Run
    from library.proposals.model.embedding_job import embed_books

    path = folder / "books.jsonl"
    with path.open("w") as file:
        for number, book in enumerate(books, 1):
            shown = {name: value for name, value in book.items() if name not in ("genres", *without)}
            print(json.dumps(shown | {"source_id": f"benchmark:{number}"}), file=file)
    if import_books(None, open_file(path), path.name).new != len(books):
        raise SystemExit("Not every row became a book, so the answers cannot be matched to them.")
    list(embed_books(Run()))
    return {number: set(book.get("genres", ())) for number, book in enumerate(books, 1)}


def report(books: list[dict[str, Any]], truth: Truth, half: str) -> list[str]:
    counted = {
        number
        for number, book in enumerate(books, 1)
        if half in ("both", "unseen" if zlib.crc32(book["authors"][0].encode()) % 2 else "tuning")
    }
    lines = _at_first_sight(truth, counted)
    if all(truth.values()):
        lines += [_screen_by_screen(name, _listed(genres), truth, counted) for name, genres in _GROUPS.items()]
    return lines


def _at_first_sight(truth: Truth, counted: set[int]) -> list[str]:
    from library.journal.reads import read
    from library.proposals.odds import LIKELY, SURE
    from library.proposals.ranking import proposals_for, reach_of
    from library.proposals.topics import starters

    reaches = [reach for reach in read(reach_of) if len(reach.likely)]
    narrow = [reach for reach in reaches if not starters()[reach.tag].broad]
    reached = [
        len(counted & {book for reach in some for book in reach.likely.ids.tolist()}) for some in (reaches, narrow)
    ]
    scores = read(lambda snapshot: {genre: proposals_for(snapshot, genre).scores for genre in _listed(GENRES)})
    known = [book for book in counted if truth[book]]
    best = mean(max(scores, key=lambda genre: scores[genre][book]) in truth[book] for book in known)
    likely, sure = (
        [genre in truth[b] for genre in scores for b in known if scores[genre][b] >= at] for at in (LIKELY, SURE)
    )
    return [
        f"Books with a likely tag: {reached[0] / len(counted):.1%} of {len(counted):,}, from {len(reaches)} tags;"
        f" {reached[1] / len(counted):.1%} without fiction and non-fiction.",
        f"The best of the genres is a true one for {best:.1%} of {len(known):,} books.",
        f"Before any answer, right: {_share(likely)} likely, {_share(sure)} sure.",
    ]


def _screen_by_screen(name: str, genres: list[str], truth: Truth, counted: set[int]) -> str:
    from library.journal.reads import read
    from library.journal.writes import write
    from library.operations.tags import delete
    from library.proposals.operations import answer_proposals, take_back_rejections
    from library.proposals.ranking import proposals_for

    first, found, ticked = list[bool](), [], []
    for genre in genres:
        true = {book for book in truth if genre in truth[book]}
        seen: list[int] = []
        while len(seen) < max(SCREEN, 2 * len(true)):
            screen = read(lambda snapshot: proposals_for(snapshot, genre).best(SCREEN))  # noqa: B023
            books = [candidate.book for candidate in screen]
            if not books:
                break
            ticked += [each.book in true for each in screen if each.is_likely and each.book in counted]
            answer_proposals(None, genre, [b for b in books if b in true], [b for b in books if b not in true])
            seen += books
        first += [book in true for book in seen[:SCREEN] if book in counted]
        found.append(len(true & counted & set(seen[: 2 * len(true)])) / len(true & counted))
        take_back_rejections(None, genre, seen)
        if true.intersection(seen):
            write(None, partial(delete, names=[genre]))  # Taking it off the books would count as refusing it.
    return f"{name}: first screen right {mean(first):.1%}, found {mean(found):.1%}, ticked right {_share(ticked)}."


def _listed(genres: str) -> list[str]:
    return [genre.strip() for genre in genres.split(",")]


def _share(rights: list[bool]) -> str:
    return f"{mean(rights or [0]):.1%} of {len(rights):,}"


_GROUPS = {"The 30 genres": GENRES, "18 tags that are no starters": NO_STARTERS}

if __name__ == "__main__":
    main()
