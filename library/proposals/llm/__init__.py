"""Asking a language model which tags books should have. Its answers are evidence for proposals, and tag nothing.

1. `question` chooses the tags and writes them, with a batch of books, as plain lines.
2. `client` sends that to an OpenAI-compatible service, batch after batch in `job`. Or a person copies it into a chat.
3. `reply` picks the usable lines out of whatever comes back.
4. `answers` keeps them, and tells the rest of `proposals` what the model decided.

`asking` has the steps that the page (`views`), the job and the `ask_llm` command share.
"""
