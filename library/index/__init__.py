"""The tags in Redis: a set for each book and for each tag, with counts and bitmaps beside them for speed.

All that it holds but `usage` can be rebuilt from the journal. Cached pages, look-ups' rate limits and proposals' topic
vectors are in Redis too, but go through Django's cache and not through this package.

Start with `keys`, which lists what is stored. `snapshot.Snapshot` has every read, and most give a `bookset.BookSet`.
`writes` and lua/apply.lua are the one write. `state` says which revision Redis is at, and `audit` checks it all.
"""
