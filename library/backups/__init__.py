"""Getting data out. Start at `backup` for whole backups and restoring, or `exporting` for CSV and JSON Lines.

`job` makes the daily backups, and `folder` lists and prunes them.
"""
