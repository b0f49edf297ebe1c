"""The optional sentence model, and the embeddings that it makes of books.

Start at `encoder`, which runs it. `fetching` downloads it, `embedding_job` keeps every book embedded, and `embeddings`
and `nearest` use the stored vectors.
"""
