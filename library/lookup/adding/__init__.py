"""Adding books by ISBN, barcode or title. Start at `views`."""
