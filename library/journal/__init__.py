"""The journal: every write goes through `writing.write`, and every read of tags through `reading.read`."""
