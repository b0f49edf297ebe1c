"""The record of every change, in SQL. It is the truth: Redis is an index that can be rebuilt from it.

Start with `writes.write` and `reads.read`. This is how a tag is saved:

0. tag-editor.js posts it to `library.books.views.retag`, whose `RetagForm` calls an operation.
1. The operation, here `library.operations.books.edit_book`, passes a function to `writes.write`.
2. `write` takes the write lock and brings Redis up to date, since planning reads from it. Then that function makes its
   changes on a `draft.Draft`. `rules` may add tags.
3. `entries` turns what differs into `Entry` rows under one `Change`, and SQL commits. The tag is now safe.
4. `catch_up` applies the new entries to Redis, with index/lua/apply.lua. After a crash, the next read does so.

A *change* is one thing that someone did. An *entry* is a small part of one, numbered by its *revision*, and with a
random *stamp* that tells it from another entry of that number after a restore. A *snapshot* is the catalogue as of one
entry. A tag's *identity* is its folded name, which keys use, and its *spelling* is how it is shown. A reader's
*own* tags are their statuses and private tags. A *link* is a pair of names, such as an alias and its tag.

The other modules:

- `head`: the last revision, and the write lock. `sqlite_log`, `sqlite_space`: SQLite's own log, and its free pages.
- `conditions`, `idempotency`: refusing a form that is out of date, or sent twice.
- `draft_readings`, `draft_vocabulary`, `draft_deletions`: the parts of a draft.
- `vocabulary`: aliases, nesting, groups, shelves and rules. `readers`: whose readings and private tags are meant.
- `matcher`: testing a few books against a query in memory, as rules do.
- `joining`: sending several entries to Redis in one call, for `catch_up`.
- `history`, `details`, `origins`: questions about past changes. `replay`: the past with one left out, for undo.
- `copies`: data that each process keeps in memory. `saved_copies`: the largest of those, on disk.
- `verifying`: checking Redis against the journal.
"""
