"""Converts what release 0.1.0 stored to what 0.2.0 stores. Start at `convert.py`.

Migration 0005 calls it, and so does restoring a backup of version 1. Old data must always convert the same way, so this
package has its own copy of the few rules that it needs, and does not follow changes to the rest of Booktags.
Django's loader skips it.
"""
