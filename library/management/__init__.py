"""The commands of manage.py, one a file in `commands`. `accounts` and `progress` are helpers that they share."""
