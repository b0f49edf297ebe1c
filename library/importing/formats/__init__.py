"""One module for each kind of file. `recognition` chooses among them."""
