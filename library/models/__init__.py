from library.models.accounts import Account, Role
from library.models.books import Book, SourceId
from library.models.journal import Catalogue, Change, Entry
from library.models.uploads import Upload, UploadPiece

__all__ = ["Account", "Book", "Catalogue", "Change", "Entry", "Role", "SourceId", "Upload", "UploadPiece"]
