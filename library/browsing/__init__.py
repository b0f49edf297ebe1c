"""The list of books, with its search box, sidebar and shelves. Start at `views.browse`.

- `strips`, `sidebar`, `rows`, `search_help`: parts of that page
- `wording`: a search in plain words
- `shelves`: saving and removing searches
- `comparing`: the tags that some books share
- `completions`: autocomplete in the search box
- `typos`, `nearest`: "did you mean", for a mistyped query and for mistyped words
"""
