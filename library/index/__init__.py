"""The tag index: the one package that talks to Redis."""
