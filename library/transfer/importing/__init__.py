"""Matches a file's records with the catalogue's books, and saves them."""
