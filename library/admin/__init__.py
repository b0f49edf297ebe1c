from library.admin import accounts, books

__all__ = ["accounts", "books"]
