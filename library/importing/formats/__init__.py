"""One small module a format. library.importing.recognition chooses among them."""
