"""What was done with release 0.1.0 to make the files beside this one. They must never be edited.

It ran in that release's `shell`, once on each database. Then came `backup`, `export_books` in both formats, and a copy
of the SQLite file or `pg_dump --inserts --no-owner`. Today's code cannot run it.
"""

import tempfile
from pathlib import Path

from library.operations.shelves import save_shelf

from library.models import Account, Book, Role
from library.operations.books import add_book, delete_books, edit_book
from library.operations.tags import merge_tags, nest_tag, rename_tag
from library.operations.undo import undo
from library.search.matching import understand
from tests.support.catalogue import Options, import_books, open_file

HEADER = "Book Id,Title,Author,My Rating,Date Added,Bookshelves,Exclusive Shelf,My Review\n"


def import_goodreads(account, name, rows):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / name).write_text(HEADER + rows)
        import_books(account, open_file(path, Options()), name)


def add(account, title, *tags, **values):
    return add_book(account, {"title": title, "added": "2024-05-01", **values}, tags).result.id


def edit(account, title, add=(), remove=(), **values):
    return edit_book(account, Book.objects.get(title=title).id, values, add, remove).change.pk


bob = Account.objects.create_user("bob", role=Role.EDITOR)
ann = Account.objects.create_user("ann", role=Role.ADMINISTRATOR)
cy = Account.objects.create_user("cy", role=Role.ADMINISTRATOR)
gone = Account.objects.create_user("gone", role=Role.EDITOR)

import_goodreads(
    None,
    "ann.csv",
    "1,Dune,Frank Herbert,5,2024/03/09,sf,read,Sand.\n"
    "2,Emma,Jane Austen,0,2024/03/09,,to-read,\n"
    "3,Ulysses,James Joyce,2,2024/03/09,did-not-finish,read,\n"
    "4,Ubik,Philip K. Dick,4,2024/03/09,sf,read,\n",
)
import_goodreads(
    bob,
    "bob.csv",
    "1,Dune,Frank Herbert,0,2024/04/01,,to-read,\n"
    "5,Kim,Rudyard Kipling,3,2024/04/01,,currently-reading,\n"
    "6,Nana,Émile Zola,1,2024/04/01,,read,\n",
)
edit(bob, "Ubik", rating=2.5)  # over the owner's
edit(cy, "Emma", add=["Read"])  # beside the owner's
edit(ann, "Kim", remove=["currently-reading"])  # bob's
undo(cy, edit(cy, "Nana", add=["to-read"], remove=["read"], rating=5.0))
add(gone, "Walden", "to-read", "to read", rating=3.5)

undo(ann, delete_books(cy, [add(bob, "Beloved", "read", rating=4.5)]).change.pk)
delete_books(ann, [add(bob, "Ivanhoe", "to-read", "knights", rating=1.5)])

add(bob, "Middlemarch", "finished")
merge_tags(ann, ["finished"], "read")
add(bob, "Moby-Dick", "paused")
rename_tag(ann, "paused", "on hold")
nest_tag(ann, "to-read", "plans")
add(cy, "Odyssey", "wishlist")
nest_tag(ann, "wishlist", "plans")
nest_tag(ann, "knights", "read")
save_shelf(ann, "Next", understand("tag:to-read"))
gone.delete()
