"""Getting books in: formats/ reads files into records, and the importer matches and saves them."""
