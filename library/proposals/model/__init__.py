"""The optional sentence model, and the embeddings that it makes of books. Start at `encoder`."""
