"""Brings data from the first release, where ratings and statuses were everyone's, into today's shape.

Migration 0005 and the restoring of a version 1 backup both call `history.upgrade`.
"""
