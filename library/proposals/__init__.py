"""Proposing the tags that books are missing, and finding similar books.

Start at `store`, from which pages read the proposals, less any `contradictions`. `job` works them out in the job
worker, by `ranking`, which scores every book for a tag:

1. `topics` says which words stand for the tag. Common tags, the *starters*, are described in starters.toml.
2. `feature_tables` holds each book's `features`, such as its author and subjects, and `model` its embedding.
3. `guessing` scores each book from the tag's name alone, with `headings`, `topic_vectors`, `examples`, `neighbours` and
   the weights in `odds`.
4. `learning` corrects those scores by the books that have the tag and those that were refused it.
5. `reasons` says why each of the best is proposed.

`llm` asks a language model, whose answers overrule those scores.

`guesses` adds all proposals at once, to the books that `scope` says lack a genre or topic. `inbox` has the books
that are left, and `reviewing` one tag's candidates.
`views` and `forms` show them, and `operations` saves the answers. A book's own page also uses `similar`.
"""
