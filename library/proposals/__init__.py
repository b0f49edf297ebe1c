"""Proposing the tags that books are missing, and similar books. Start at `ranking`."""
