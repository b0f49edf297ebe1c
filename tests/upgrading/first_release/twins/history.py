"""What was done with release 0.1.0 to make the files beside this one. They must never be edited.

It ran in that release's `shell`. Then came `backup` and a copy of the SQLite file. Today's code cannot run it.
"""

from library.operations.shelves import save_shelf

from library.models import Account, Book, Role
from library.operations.books import add_book, delete_books, edit_book
from library.operations.tags import add_alias, delete_tag, keep_apart, merge_tags, nest_tag, rename_tag
from library.search.matching import understand

ann = Account.objects.create_user("ann", role=Role.ADMINISTRATOR)
bob = Account.objects.create_user("bob", role=Role.EDITOR)


def add(title, *tags, by=ann):
    return add_book(by, {"title": title}, tags).result.id


def edit(title, add=(), remove=(), by=ann):
    edit_book(by, Book.objects.get(title=title).id, {}, add, remove)


add("Emma", "classic", "classic\u200b")
edit("Emma", remove=["classic\u200b"])
add("Ivanhoe", "classic")
add("Kim", "\u200eclassic", "children’s")
add("Heidi", "children's")
delete_books(ann, [add("Dracula", "classic\u200b", "gothic\u200b")])
add("Carmilla", "gothic")
keep_apart(ann, "classic", "\u200eclassic")
nest_tag(ann, "\u200eclassic", "old")

add("Dune", "sf\u200b")
rename_tag(ann, "sf\u200b", "sf")
add("Odes", "poetry")
add("Sonnets", "po\xadetry")
merge_tags(ann, ["poetry"], "po\xadetry")

add("Beş Şehir", "inceleme")
add("Bu Ülke", "İnceleme")
nest_tag(ann, "İnceleme", "inceleme")
add("Rebecca", "❤")
add("Persuasion", "❤\ufe0f")
nest_tag(ann, "❤", "liked")
nest_tag(ann, "liked", "❤\ufe0f")

add("Maigret", "crime")
add("Sanctuary", "noir")
add_alias(ann, "noir\u200b", "crime")
add("Walden", "essays", "essays\u200b")
delete_tag(ann, "essays\u200b")

add("Nana", "read\u200b", by=bob)
add("Ubik", "read")
edit("Ubik", add=["read\u200b"], by=bob)
add("Ulysses", "to-read", "to-read\ufeff")
edit("Ulysses", remove=["to-read\ufeff"])

add("Blank", "\u200b", "\u3164")
add("Void", "\u200b")
save_shelf(ann, "Kids’", understand("tag:children’s"))
save_shelf(ann, "Kids'", understand("tag:children's"))
save_shelf(ann, "Best", understand("tag:\u200eclassic"))
save_shelf(ann, "Best\u200b", understand("tag:noir\u200b"))
save_shelf(ann, "\u200b", understand("tag:\u200b"))
