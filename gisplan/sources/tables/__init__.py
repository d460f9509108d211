"""CSV and spreadsheet files, with their numbers and times. Start at `table`.

`spreadsheets` turns a file into a table, whose cells `numbers` reads. `times` finds each row's
time, with `stamps` and `zones`. `series` and `points` read gauges, helped by the services' `codes`.
`hex_indexes` reads H3 cells.
"""
