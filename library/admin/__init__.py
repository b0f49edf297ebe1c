"""Django's admin for books and accounts. It calls the same operations as the pages. Start at `books`.

`book_list` answers its list with our own search. The site itself is `library.web.admin_site`.
"""

from library.admin import accounts, books

__all__ = ["accounts", "books"]
