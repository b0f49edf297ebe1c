"""Open Library's answers to checked values, without knowing the database. Callers keep the pace."""
