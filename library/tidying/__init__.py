"""Keeping tags and books in order: the tag pages, merging, splitting, rules and duplicates. Start at `views`."""
