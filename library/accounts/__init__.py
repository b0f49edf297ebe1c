"""Accounts, signing in, invitations and the installation's name. Start at `views`.

- `operations`, `invitations`, `identities`: the writes
- `single_sign_on`: the trip to an OpenID provider and back; `provider` speaks the protocol
- `installation`: the page that names the installation, and its web app manifest

Roles are checked in `library.web.access`, and API tokens are in `library.web.tokens`.
"""
