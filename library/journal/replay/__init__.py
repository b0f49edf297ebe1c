"""What the catalogue would be like with some changes left out.

Undo winds the journal back, and plays it again with and without one change. The result depends only on which
changes stand, so it is the same in whatever order they were undone.
"""
