"""Books that may be in the catalogue twice: `finding` them, and `merging` them."""
