"""Finds the books that a query means, puts them in order, and counts their tags.

Start with `results.search`. It calls `matching` for the set of books, `ordering` for one page of them, and `facets`
for their most common tags. `matching` gets tags from Redis, text from SQL's word index (`words`, `exact`), and numbers
and readings from arrays in memory (`columns`, `readings`), each as a `BookSet`, and then combines the sets.

`groups` counts grouped and private tags, from the copy of their books in a `tag_table`.
"""
