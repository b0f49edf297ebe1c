"""Keeping tags and books in order.

Start at `views`, the tag pages, which show `tag_details` and suggest merging `alike_tags`. `bulk_views` changes
many tags at once, through `bulk` and `splitting`. `group_views` sorts them into groups, and `one_per_book` settles a
book that has two of one. `rules` tag books by a search, and `duplicates` merges books.
"""
