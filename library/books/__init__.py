"""One book's page, and adding, editing, tagging and deleting books. Start at `views`.

- `forms`: the book form, which the admin uses too, and the tag editor's
- `book_page`: the fields and the series that the page lists
- `readings`: each person's status, rating, review and days read
- `covers`, `jackets`: cover pictures, and the typographic cover of a book that has none
- `bulk`: changing many books at once
- `api`: the same over JSON

The writes themselves are in `library.operations.books`.
"""
