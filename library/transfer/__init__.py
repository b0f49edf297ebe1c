"""Moving books in and out: importing, scanning, look-ups, exporting, backups, upgrades and the demo."""
