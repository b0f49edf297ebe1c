"""How good the proposed tags are: python -m benchmarks.proposals FILE --model FOLDER

FILE is JSON Lines of books with their true `genres`, which the product never sees unless --half-tagged.
The library has all the books, but the figures count one half, split by author: the weights were set on the other.
"""

import argparse
import gzip
import json
import re
import zlib
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

from django.conf import settings
from django.core.management import call_command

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
    parser.add_argument("--half-tagged", action="store_true", help="half of the books come with their genres as tags")
    parser.add_argument("--question", action="store_true", help="print the question for a language model, and stop")
    parser.add_argument("--answers", type=Path, help="its answers; only the books that it gave a line are counted")
    parser.add_argument("--review", action="store_true", help="also answer screen after screen for each genre")
    arguments = parser.parse_args()
    with gzip.open(arguments.file) as file:
        books = [json.loads(line) for line in file]
    for book in books:
        if arguments.half_tagged and zlib.crc32(book["title"].encode()) % 2:
            book["tags"] = book.get("genres", [])
    counted = {
        number
        for number, book in enumerate(books, 1)
        if arguments.half in ("both", "unseen" if zlib.crc32(book["authors"][0].encode()) % 2 else "tuning")
        if book.get("genres") and "tags" not in book
    }
    with empty_installation() as folder:
        settings.MODEL_DIR = arguments.model or settings.MODEL_DIR
        truth = load(books, folder, arguments.without)
        if arguments.question:
            call_command("ask_llm", "--print", "--all")
            return
        if arguments.answers:
            call_command("ask_llm", "--answer", str(arguments.answers))
            counted &= set(map(int, re.findall(r"^\W*(\d+) *\|", arguments.answers.read_text("utf-8"), re.MULTILINE)))
        print(_one_press(truth, counted), flush=True)
        for name, genres in _GROUPS.items() if arguments.review else ():
            print(_screen_by_screen(name, _listed(genres), truth, counted), flush=True)


def load(books: list[dict[str, Any]], folder: Path, without: list[str]) -> Truth:
    # These need Django set up.
    from library.importing.formats.recognition import open_file
    from library.importing.importer import import_books

    path = folder / "books.jsonl"
    with path.open("w") as file:
        for number, book in enumerate(books, 1):
            shown = {name: value for name, value in book.items() if name not in ("genres", *without)}
            print(json.dumps(shown | {"source_id": f"benchmark:{number}"}), file=file)
    if import_books(None, open_file(path), path.name).new != len(books):
        raise SystemExit("Not every row became a book, so the answers cannot be matched to them.")
    return {number: set(book.get("genres", ())) for number, book in enumerate(books, 1)}


def _one_press(truth: Truth, counted: set[int]) -> str:
    from library.jobs.runs import Run
    from library.journal.reads import read
    from library.proposals import store
    from library.proposals.job import propose
    from library.text.starters import by_identity

    list(propose(Run()))
    known, stored = by_identity(), read(store.proposed)
    proposed = {known[tag.lower()].name: counted.intersection(books.ids.tolist()) for tag, books in stored.items()}
    genres = {genre: proposed.get(known[genre.lower()].name, set()) for genre in _listed(GENRES)}
    right = [genre in truth[book] for genre, books in genres.items() for book in books]
    true = sum(len(truth[book] & genres.keys()) for book in counted)
    reached = set[int]().union(*(books for tag, books in proposed.items() if tag not in ("fiction", "non-fiction")))
    return (
        f"One press: right {_share(right)}, found {sum(right) / max(true, 1):.1%} of {true:,}."
        f" {len(reached) / max(len(counted), 1):.1%} of {len(counted):,} books gain more than fiction or non-fiction."
    )


def _screen_by_screen(name: str, genres: list[str], truth: Truth, counted: set[int]) -> str:
    from library.jobs.runs import Run
    from library.journal.reads import read
    from library.journal.writes import write
    from library.operations.tags import delete
    from library.proposals import store
    from library.proposals.job import propose
    from library.proposals.operations import answer_proposals, take_back_rejections

    first, found, ticked = list[bool](), [], []
    for genre in genres:
        true = {book for book in truth if genre in truth[book]}
        seen: list[int] = []
        while len(seen) < max(SCREEN, 2 * len(true)):
            list(propose(Run(), genre))
            screen = (read(partial(store.candidates, tag=genre)) or [])[:SCREEN]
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
