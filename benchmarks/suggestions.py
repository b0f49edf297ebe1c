"""How often a hidden tag is among five suggestions: python -m benchmarks.suggestions FILE [--seed N]"""

import argparse
import random
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import timing
from benchmarks.sandbox import empty_installation

BOOKS = 1000
# The weights were fitted on seeds 1 and 2.
UNSEEN_SEED = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--seed", type=int, default=UNSEEN_SEED)
    arguments = parser.parse_args()
    with empty_installation():
        _measure(arguments.file, arguments.seed)


def _measure(path: Path, seed: int) -> None:
    # These need Django set up.
    from django.test import Client

    from library.importing.formats.recognition import open_file
    from library.importing.importer import import_books
    from library.journal.reads import read
    from library.models import Account, Book
    from library.proposals.suggestions import suggest_tags

    import_books(None, open_file(path), path.name)
    hidden = hide_tags(seed)
    browser = Client(headers={"host": "localhost"})
    browser.force_login(Account.objects.create_superuser("benchmark"), "django.contrib.auth.backends.ModelBackend")
    found, suggesting, browsing = 0, [], []
    for book in Book.objects.filter(id__in=hidden):
        suggest = partial(read, partial(suggest_tags, book=book))
        found += hidden[book.id] in suggest()
        suggesting.append(timing.once(suggest))
        browsing.append(timing.once(partial(browser.get, "/", {"page": book.id % 100 + 1, "uncached": book.id})))
    print(f"The hidden tag was among five suggestions for {found / len(hidden):.1%} of {len(hidden):,} books.")
    print(f"Suggesting took {median(suggesting):.1f} ms, and a browse page {median(browsing):.1f} ms (medians).")


def hide_tags(seed: int) -> dict[int, str]:
    """Really takes one tag off each of some books with three or more, so that nothing can give it away."""
    from library.journal.reads import read
    from library.operations.books import edit_book

    choose = random.Random(seed)
    counts = dict(read(lambda snapshot: snapshot.all_tags()))
    tags = read(lambda snapshot: snapshot.tags_on(snapshot.all_books().ids.tolist()))
    eligible = {book: [tag for tag in held if counts[tag] >= 5] for book, held in tags.items() if len(held) >= 3}
    books = choose.sample([book for book in eligible if eligible[book]], BOOKS)
    hidden = {book: choose.choice(eligible[book]) for book in books}
    for book, tag in hidden.items():
        edit_book(None, book, {}, remove=[tag])
    return hidden


if __name__ == "__main__":
    main()
