"""The real settings, but signing in does not take a third of a second."""

from booktags.settings import *  # noqa: F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
