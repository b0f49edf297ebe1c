"""Getting everything out: backups and restoring in `backup`, CSV and JSON Lines in `exporting`."""
