"""The HTTP API: a thin layer on the same operations and roles as the pages. See docs/api.md."""
