"""Importing books from a file.

Start at `importer.import_books`. An import runs like this:

1. `formats.recognition.open_file` tells the file's format, whose reader turns each row into a `files.records.Record`.
2. `importer` takes the records a batch at a time, and `same_book` finds those that the catalogue has already.
3. A new record becomes a book. For a known one, `merging` fills empty fields, and `sources` updates the reader's
   status, rating and review. `row_matches` remembers doubtful matches for the next import.
4. All batches join one change, and `report` counts what happened.

`preview` plans the same batches without saving. `views` and `uploads` run both as jobs for a file from a browser.
"""
