"""Checks what was posted, and hands it to an operation."""
