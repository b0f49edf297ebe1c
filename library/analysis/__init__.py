"""What can be worked out from the catalogue: similar books, suggestions, duplicates and insights."""
