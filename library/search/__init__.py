"""Answering queries: which books match, in what order, and with which tags."""
