"""What administrators decide: whether tags are sent, to which columns, and which library is followed."""

from typing import Any

from django.conf import settings

from library.calibre.addresses import is_a_server
from library.errors import InvalidInput
from library.importing.grouping import columns_by_group, group_now
from library.journal.head import write_lock
from library.journal.reads import read
from library.journal.vocabulary import Vocabulary, vocabulary_at
from library.models import CalibreBook, CalibreLibrary, Import
from library.operations.sources import imports_in_effect
from library.text.tags import identity

FOLDER_IS_READ_ONLY = (
    "A library's folder is only read. To send tags, start Calibre's Content server, "
    "and set BOOKTAGS_CALIBRE to its address."
)


def current() -> CalibreLibrary:
    """The stored row, or a blank one. Sending was turned on for one address, and is off at any other."""
    library = CalibreLibrary.objects.first() or CalibreLibrary(pk=1)
    library.is_sending &= library.address == settings.CALIBRE
    return library


def last_import(library: CalibreLibrary) -> Import | None:
    return imports_in_effect().filter(source=library.source_id or 0).last()


def column_by_group(library: CalibreLibrary, vocabulary: Vocabulary, default: str = "tags") -> dict[str, str]:
    """The label of each group's column in Calibre: the one chosen, or else the one it came from, or else `default`."""
    imported, labels = last_import(library), {header: label for label, header in library.columns.items()}
    origins = columns_by_group(imported, vocabulary) if imported else {}
    chosen, found = _chosen_now(library, vocabulary), {}
    for group in vocabulary.groups:
        wanted = [chosen.get(group), *map(labels.get, origins.get(group, ()))]
        found[group] = next((label for label in wanted if label and label in library.columns), default)
    return found


def _chosen_now(library: CalibreLibrary, vocabulary: Vocabulary) -> dict[str, str]:
    """The chosen labels, by the identity that each group has after any renaming."""
    return {
        identity(group_now(vocabulary, group, dict.fromkeys(tags, group))): label
        for group, (label, tags) in library.chosen_columns.items()
    }


def check_can_send(library: CalibreLibrary) -> None:
    if not is_a_server():
        raise InvalidInput(FOLDER_IS_READ_ONLY)
    if library.source_id and "tags" not in library.columns:
        raise InvalidInput(
            "Tags cannot be sent, since this library was last imported with its tags left out or made private. "
            "Import its metadata.db once with them as shared tags."
        )


def set_sending(*, is_on: bool) -> None:
    if is_on:
        check_can_send(current())
    _change(is_sending=is_on)


def choose_columns(chosen: dict[str, str]) -> None:
    """Stores which column some groups' tags are sent to: Calibre's label for it, by the group's identity."""
    library = current()
    if not library.columns.keys() >= set(chosen.values()):
        raise InvalidInput("Calibre no longer has that column: choose again.")
    vocabulary = read(vocabulary_at)
    stored = {
        group: [label, [tag for tag, link in vocabulary.group_links.items() if link.key[2] == group]]
        for group, label in (_chosen_now(library, vocabulary) | chosen).items()
        if group in vocabulary.groups
    }
    _change(chosen_columns=stored)


def forget_library() -> None:
    """Lets the next sync follow whatever library it finds, and send nothing. The books stay."""
    with write_lock():
        CalibreBook.objects.all().delete()
        CalibreLibrary.objects.all().delete()


def _change(**values: Any) -> None:
    """Saves some choices, and stops any sync that is going by the old ones."""
    with write_lock():
        CalibreLibrary.objects.update(**values, lease=None)
