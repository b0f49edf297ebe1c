"""Listing, making and removing rules. `library.journal.rules` applies them to every write."""
