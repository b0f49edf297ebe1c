"""Bringing books in from a file. `formats.recognition` opens it, and `importer` saves its records."""
