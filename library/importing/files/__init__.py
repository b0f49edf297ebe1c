"""What all formats' readers share. It knows nothing of the database.

Start at `records`, the shape that every format is read into. `delimited`, `workbooks`, `json_files` and `xml_text`
parse files, `tables` and `keyed` find their columns, `mapping` says which field each holds, and `filling` puts
the cells there.
"""
