"""The Open Library client, which knows nothing of the database.

Start at `endpoints`, which builds the requests. `client` sends one, `works` parses its reply, and `matching` decides
which work in the reply is a given book. A *work* is a book in all its *editions* and translations.
"""
