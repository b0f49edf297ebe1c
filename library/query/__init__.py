"""The query language: text to tree and back. See docs/queries.md."""
