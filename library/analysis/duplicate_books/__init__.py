"""Books that may be in the catalogue twice, or in two editions."""
