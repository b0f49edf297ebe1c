"""What was done with release 0.2.0 to make the files beside this one. They must never be edited.

It ran in that release's `shell`, once on each database. Then came `backup`, `export_books` in both formats, and a copy
of the SQLite file or `pg_dump --inserts --no-owner`. Later code need not run it.
"""

from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from library.operations.covers import set_cover
from library.operations.merging_books import merge_books
from library.operations.rules import make_rule
from library.operations.shelves import save_shelf

from library.jobs import looking_up, uploads
from library.models import Account, Role
from library.operations.books import add_book, delete_books, edit_book
from library.operations.readings import edit_reading
from library.operations.tags import add_alias, merge_tags, nest_tag
from library.operations.undo import undo
from library.search.matching import understand
from tests.jobs.workers import run_all
from tests.support.open_library import OpenLibrary, work
from tests.support.pictures import picture

HEADER = "Book Id,Title,Author,My Rating,Date Added,Date Read,Bookshelves,Exclusive Shelf,My Review\n"


def start_import(account, name, rows):
    upload = uploads.receive(account, SimpleUploadedFile(name, (HEADER + rows).encode()))
    run_all()
    upload.refresh_from_db()
    uploads.start_import(upload, upload.previewed_with)


def add(account, title, author, *tags, **values):
    return add_book(account, {"title": title, "authors": [author], "added": "2024-05-01", **values}, tags).result.id


ann = Account.objects.create_user("ann", role=Role.ADMINISTRATOR)
bob = Account.objects.create_user("bob", role=Role.EDITOR)

start_import(
    ann,
    "ann.csv",
    "1,Dune,Frank Herbert,5,2024/03/09,2024/04/01,scifi,read,Sand.\n"
    "2,Emma,Jane Austen,0,2024/03/09,,classic,to-read,\n"
    "3,Ubik,Philip K. Dick,4,2024/03/09,,sf,read,\n",
)
run_all()
dune, emma, ubik = 1, 2, 3
edit_book(bob, dune, {"series": "Dune", "series_number": 1.0, "extra": {"Shelf": "B2"}}, ["currently-reading"])
edit_reading(bob, ubik, {"rating": 2.5, "review": "Odd.", "read": ["2023-01-02"]})
merge_tags(ann, ["scifi"], "sf")
add_alias(ann, "classics", "classic")
nest_tag(ann, "sf", "fiction")
make_rule(ann, understand("author:austen"), ["regency"])
save_shelf(ann, "Stars", understand("tag:sf -tag:classic"))
merge_books(ann, emma, [add(bob, "Emma: A Novel", "Jane Austen", "romance", "read", rating=3.0, year=1815)])
set_cover(ann, dune, picture())
kim = add(bob, "Kim", "Rudyard Kipling", "india", "paused", notes="Signed.")
undo(ann, delete_books(bob, [kim]).change.pk)
delete_books(ann, [add(bob, "Ivanhoe", "Walter Scott", "knights", "to-read")])

with OpenLibrary([work("Ubik", "Philip K. Dick", first_publish_year=1969, subject=["Time"])]) as open_library:
    settings.OPENLIBRARY_URL = settings.COVERS_URL = open_library.url
    looking_up.start(ann, [ubik])
    run_all()
    # No worker takes these two.
    start_import(bob, "bob.csv", "7,Nana,Émile Zola,1,2024/04/01,,paris,read,\n")
    looking_up.start(ann, [kim])
