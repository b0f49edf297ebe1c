"""Asks Open Library and turns its answers into checked values, without knowing the database. Callers keep the pace."""
