"""Filling in books from Open Library. Start at `job`, which asks `open_library` and saves through `filling`."""
