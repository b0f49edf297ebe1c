"""Answering queries: matching, ordering and facets."""
