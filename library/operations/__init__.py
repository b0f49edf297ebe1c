"""The writes that pages, the admin, the API and commands share. Each one is a change in the journal."""
