"""The starters: common tags that Booktags knows by name in seven languages, each in one of four groups."""

import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from library import text
from library.text.tags import identity

GROUPS = ("Form", "Genre", "Audience", "Topic")


class Starter(NamedTuple):
    name: str
    group: str
    in_english: tuple[str, ...]  # its name first
    spellings: tuple[str, ...]  # identities, in every language


@cache
def every() -> list[Starter]:
    found = []
    for group, listed in tomllib.loads(Path(__file__).with_name("starters.toml").read_text("utf-8")).items():
        for name, others in listed.items():
            english, foreign = ([*filter(None, map(text.one_line, part.split(",")))] for part in others.split("|"))
            found.append(Starter(name, group, (name, *english), _spellings([name, *english, *foreign])))
    return found


@cache
def by_identity() -> dict[str, Starter]:
    return {spelling: starter for starter in every() for spelling in starter.spellings}


def _spellings(names: list[str]) -> tuple[str, ...]:
    """The identities that people give these names, such as science-fiction on Goodreads, or poesie for poésie."""
    words = [identity(name).replace("-", " ") for name in names]
    words += [text.plain(name).replace("'", "") for name in words]
    return tuple(dict.fromkeys(name.replace(" ", between) for name in words for between in (" ", "-", "_", "")))
