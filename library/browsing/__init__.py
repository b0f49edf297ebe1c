"""The list of books, with its search box, sidebar and shelves. Start at `views.browse`."""
