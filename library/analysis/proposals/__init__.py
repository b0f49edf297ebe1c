"""Which books a tag is missing from: a first guess from its name, corrected by the answers so far."""
