"""Quotation marks and dashes, each with the character that a keyboard has for it."""

# What word processors and phones put in as one types. Tags' identities go by this, so changing it needs a migration.
TYPESET = dict.fromkeys("‘’‛ʻʼ", "'") | dict.fromkeys("“”‟", '"') | dict.fromkeys("‐‑", "-")
# With the marks of other languages, and those that only look the part. Imports have stored hashes that go by this.
EVERY = TYPESET | dict.fromkeys("‚‹›′´＇", "'") | dict.fromkeys("„«»″＂", '"') | dict.fromkeys("‒–—―−－", "-")
APOSTROPHES = "".join(mark for mark, typed in EVERY.items() if typed == "'")
