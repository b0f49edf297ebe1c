"""The fault run: real writers and readers against the real server, while things break. See docs/guarantees.md."""
