"""Moving books in and out: importing, exporting, backups and the demo."""
