"""The writes that pages, the admin, the API and commands share, as plain functions such as `books.edit_book`.

Each takes the acting account (None for the command line), and gives `library.journal.writes.write` a function that
makes the change on a draft. Start with `books`. Then there are `readings`, `tags`, `groups`, `links` and `undo`.
`sources` remembers what files and look-ups said.
"""
