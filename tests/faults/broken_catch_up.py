"""Settings with a planted bug: when far behind, catching up passes over single edits but still moves the revision."""

from booktags.settings import *  # noqa: F403
from library.index import writes

apply = writes.apply


def apply_carelessly(previous, stamp, revision, tagging, highest_book):
    from library.journal import head

    is_passed_over = "created" not in tagging and revision < head.latest().revision - 5
    return apply(previous, stamp, revision, {} if is_passed_over else tagging, highest_book)


writes.apply = apply_carelessly
