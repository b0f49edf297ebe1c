"""One small module a format. library.formats.recognition chooses among them."""
