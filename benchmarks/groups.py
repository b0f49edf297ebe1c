"""What 8 groups and 200 private tags add to a browse page: python -m benchmarks.groups --books 200000"""

import argparse
import itertools
import random
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks import timing
from benchmarks.generate import write_library
from benchmarks.sandbox import empty_installation

GROUPS, GROUPED_TAGS, PRIVATE_TAGS, ROUNDS = 8, 200, 200, 9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--books", type=int, default=2000)
    arguments = parser.parse_args()
    with empty_installation() as folder:
        fill(folder / "library.jsonl", arguments.books)
        measure()


def fill(file: Path, books: int) -> None:
    """Imports a generated library, and makes two accounts. One has about a private tag for every other book."""
    # These need Django set up.
    from library.importing.formats.recognition import open_file
    from library.importing.importer import import_books
    from library.models import Account, Role
    from library.operations.books import retag_books

    write_library(file, books)
    import_books(None, open_file(file), file.name)
    _, account = (Account.objects.create_user(name, role=Role.EDITOR) for name in ("without", "with"))
    chance = random.Random(1)
    for number in range(PRIVATE_TAGS):
        retag_books(account, chance.sample(range(1, books + 1), books // (10 * number + 10)), [f"my:shelf {number}"])


def measure() -> None:
    """Takes turns between the most used tags in groups, seen by the account with private tags, and neither."""
    from django.test import Client

    from library.journal.reads import read
    from library.journal.vocabulary import vocabulary_at
    from library.models import Account
    from library.operations.groups import sort_tags
    from library.query.tree import And, Or, Tag
    from library.web import addresses

    used = [each.tag for each in read(lambda snapshot: snapshot.list_tags("count", "", 0, GROUPED_TAGS))[1]]
    first, second, medium = Tag(used[0]), Tag(used[1]), Tag(used[100])
    queries = {
        "every book": "",
        "one large tag": first,
        "large OR large": Or((first, second)),
        "large AND large": And((first, second)),
        "one medium tag": medium,
    }
    serial, times = itertools.count(), defaultdict(list)

    def uncached(client: Client, query: object) -> None:
        response = client.get(addresses.with_parameters("/", q=query, n=next(serial)))
        if response.status_code != 200:
            raise RuntimeError(f"{query} gave {response.status_code}")

    for _, side in itertools.product(range(ROUNDS), ("without", "with")):
        sort_tags(None, list(read(vocabulary_at).group_of), "")
        for group in range(GROUPS if side == "with" else 0):
            sort_tags(None, used[group::GROUPS], f"Group {group}")
        client = Client(headers={"host": "localhost", "accept-encoding": "gzip"})
        client.force_login(Account.objects.get(username=side), "django.contrib.auth.backends.ModelBackend")
        for name, query in queries.items():
            uncached(client, query)
            times[name, side].append(timing.median(partial(uncached, client, query), seconds=0.25))
    for name in queries:
        plain, grouped = median(times[name, "without"]), median(times[name, "with"])
        print(f"{name}: {plain:.1f} ms without, {grouped:.1f} ms with, {grouped / plain:.2f} times")


if __name__ == "__main__":
    main()
