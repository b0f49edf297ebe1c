"""Charts about the library and your own reading. Start at `views`."""
