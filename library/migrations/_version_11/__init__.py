"""Converts what release 0.2.0 stored, in databases and in backups. It imports nothing else of Booktags."""
