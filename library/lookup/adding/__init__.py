"""The page that adds books by ISBN, barcode or title.

Start at `views.scan`. `barcodes` finds ISBNs in a photo, `quick_search` asks Open Library, and `books` saves.
"""
