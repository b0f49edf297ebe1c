"""One module for each command. Its `help` says what it does."""
