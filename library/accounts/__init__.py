"""Accounts, signing in, invitations and the installation's name. Start at `views`."""
