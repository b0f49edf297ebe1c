from library.models.accounts import Account, ApiToken, Identity, Invitation, Role
from library.models.books import Book, Cover, SourceId
from library.models.calibre import CalibreBook, CalibreLibrary
from library.models.embeddings import Embedding
from library.models.jobs import Job
from library.models.journal import Catalogue, Change, Entry, Link
from library.models.llm_answers import LlmAnswer
from library.models.look_ups import LookUp
from library.models.proposals import ScoredTag
from library.models.readings import Reading
from library.models.sources import Import, Source, SourceRow
from library.models.uploads import Upload, UploadPiece

__all__ = [
    "Account",
    "ApiToken",
    "Book",
    "CalibreBook",
    "CalibreLibrary",
    "Catalogue",
    "Change",
    "Cover",
    "Embedding",
    "Entry",
    "Identity",
    "Import",
    "Invitation",
    "Job",
    "Link",
    "LlmAnswer",
    "LookUp",
    "Reading",
    "Role",
    "ScoredTag",
    "Source",
    "SourceId",
    "SourceRow",
    "Upload",
    "UploadPiece",
]
