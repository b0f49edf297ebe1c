"""Settings with a planted bug: when far behind, catching up passes over single edits but still moves the revision."""

import json

from booktags.settings import *  # noqa: F403
from library.index import writes

apply = writes.apply


def apply_carelessly(previous, stamp, revision, entry):
    from library.journal import head

    is_passed_over = not json.loads(entry)["created"] and revision < head.latest().revision - 5
    return apply(previous, stamp, revision, writes.encode({}, 0) if is_passed_over else entry)


writes.apply = apply_carelessly
