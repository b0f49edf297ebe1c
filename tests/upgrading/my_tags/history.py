"""What was done in the `shell` of release 0.2.0, before `backup` made the file beside this one. Never edit that."""

from library.operations.proposals import answer_proposals
from library.operations.rules import make_rule
from library.operations.shelves import save_shelf

from library.operations import tags
from library.operations.books import add_book, edit_book
from library.search.matching import understand

add_book(None, {"title": "Dune"}, ["my:shelf", "MY: Gift ideas", "old"])
add_book(None, {"title": "Emma"}, ["my-shelf", "my:gone", "my:twin"])
add_book(None, {"title": "Ubik"}, ["My:Shelf"])
tags.rename_tag(None, "old", "my:new")
tags.merge_tags(None, ["my:twin"], "my:new")
tags.nest_tag(None, "my:new", "my:all")
tags.delete_tag(None, "my:gone")
tags.write(None, lambda draft: tags.block(draft, ["my:junk"]), kind="organising")
answer_proposals(None, "my:new", [], [3])
make_rule(None, understand('tag:"my:shelf"'), ["my:ruled"])
save_shelf(None, "my:picks", understand('tag:"my:shelf" -tag:"my: gift ideas" -tag:"my:never"'))
save_shelf(None, "Words", understand('my:all -title:"my:all"'))
edit_book(None, 2, {}, ["last"])
