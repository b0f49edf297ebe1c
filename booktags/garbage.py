"""Python's garbage collector, set for processes that work through many books."""

import gc

# Python's own 700 has it walk each batch of books again and again, which is an eighth of an import's time.
OBJECTS_BETWEEN_COLLECTIONS = 10_000


def collect_rarely() -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
