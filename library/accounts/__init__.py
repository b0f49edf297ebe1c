"""Accounts, signing in, invitations and the installation's name. Start at `views`.

- `operations`, `invitations`: the writes
- `installation`: the page that names the installation, and its web app manifest

Roles are checked in `library.web.access`, and API tokens are in `library.web.tokens`.
"""
