"""The tags in Redis: a set for each book and for each tag, with counts and bitmaps beside them for speed.

This is the one package that talks to Redis. All that it holds but `usage` can be rebuilt from the journal.

Start with `keys`, which lists what is stored. `snapshot.Snapshot` has every read, and most give a `bookset.BookSet`.
`writes` and lua/apply.lua are the one write. `state` says which revision Redis is at, and `audit` checks it all.
"""
