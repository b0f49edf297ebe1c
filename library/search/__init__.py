"""Finds the books that a query means, puts them in order, and counts their tags.

Start with `results.search`. It calls `matching` for the set of books, `ordering` for one page of them, and `facets`
for their most common tags. `matching` gets tags from Redis, text from SQL's word index (`words`, `exact`), and numbers
and readings from arrays in memory (`columns`, `readings`), each as a `BookSet`, and then combines the sets.

The other modules:

- `groups`: counting grouped and private tags, in the copy of their books that a `tag_table` keeps.
- `field_facets`: the most common authors, series and languages. `series`: what to read next in each.
- `shelves`: saved searches with their counts. `tag_lists`: finding and completing tags by name.
- `records`: books as the API and exports give them. `sampling`: a few books with a phrase, for similar books.
- `word_index`: building the index that `words` reads.
"""
