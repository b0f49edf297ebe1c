"""The tags in Redis: a set for each book and for each tag, with counts and bitmaps beside them for speed.

Start with `keys`, which lists what is stored. `snapshot.Snapshot` has every read, and most give a `bookset.BookSet`.
`writes` and lua/apply.lua are the one write. The other modules:

- `connection`: running the scripts in lua/. `state`: which revision Redis is at, and clearing it.
- `audit`, `expected`: checking every key. `announcements`: waiting for changes. `usage`: counting page views.

All but `usage` can be rebuilt from the journal. Cached pages, look-ups' rate limits and the regressions for proposals
are in Redis too, but go through Django's cache and not through this package.
"""
