"""Importing books from a file. A newer file of the same source is an update.

Start at `importer.import_books`. An import runs like this:

1. `formats.recognition.open_file` tells the file's format, whose reader turns each row into a `files.records.Record`.
   `sources` gives it the settings that were chosen last time.
2. `pairing` finds the file's source, and which of its rows the source has had before. Unchanged ones are not read.
3. `planning` takes the rest a batch at a time. `same_book` looks for each new row's book, and `merging` merges a row
   into its book, knowing what the source said last time (`library.operations.sources`). `grouping` sorts the
   tags of a column into its group, and `nesting` nests those that come as paths.
4. `importer` saves all batches as one change, and `report` counts what happened.

`preview` plans the same batches without saving. `views` and `uploads` run both as jobs for a file from a browser,
and `clearing` deletes that file afterwards.
"""
