"""Merges twins: tags that were stored apart, but look the same and so have one identity today.

Replayed as it is, the journal would go wrong: taking one twin off a book would take the other too. So in all of
history, each twin but one gets a name of its own, "classic (twin)". Ordinary merges are then added to the journal's
end. Every old entry keeps its meaning, and undo needs to know nothing of twins.
"""
