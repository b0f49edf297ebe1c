"""Brings older data into today's shape, in a migration or while a backup is restored.

`history.upgrade` is for the first release's, where ratings and statuses were everyone's: migration 0005, and backups of
version 1. `twins` is for tags that look the same: migration 0007, and the backups before it.
"""
