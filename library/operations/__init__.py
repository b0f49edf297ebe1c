"""The writes that pages, the admin, the API and commands share. Those to the catalogue go through the journal."""
