"""Works out what the catalogue would be like with some changes left out. It only reads.

Reversing a change's own entries is not enough for undo: tag a book scifi, rename scifi to SF, undo the tagging, and
it is SF that must go. So the journal is wound back, and played again. A change is *in effect* unless it is undone, and
the result depends only on which changes are, never on the order in which they were undone.

Read in this order: `journal_range` (the entries to play), `state` (what they are played on), `playing` (how), and its
two helpers, `tag_names` and `books`. `library.operations.undo.reversal` puts them together.
"""
