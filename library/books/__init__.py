"""One book's page, and adding, editing, tagging and deleting books. Start at `views`."""
