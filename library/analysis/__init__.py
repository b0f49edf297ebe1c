"""What can be worked out from the catalogue: proposals, similar books, suggestions, duplicates and insights."""
