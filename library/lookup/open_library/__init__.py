"""Asks Open Library and checks its answers, without knowing the database. Start at `asking`."""
