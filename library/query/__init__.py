"""The search language, as in `tag:poetry -year:..1900`. It only reads queries: `library.search` answers them.

Start with `parser.parse`, which turns text into the nodes of `tree`, by grammar.lark. `refining` edits a query for
the links in the sidebar. docs/queries.md is the user's guide.
"""
