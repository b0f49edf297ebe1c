"""Turns files into records. Nothing here knows the database."""
