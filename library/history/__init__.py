"""The pages that list changes, and their Undo buttons. The undo itself is `library.operations.undo`."""
