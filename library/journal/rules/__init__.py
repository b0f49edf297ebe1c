"""Rules at work: every write gives its books the tags of the rules that they match, before it is saved."""
