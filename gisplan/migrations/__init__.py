"""All that reads files of an earlier format: `district`, `rules` and `saves`.

Each brings what it reads up to date in memory, and leaves the file as it is. A module here is
called by the reader of its kind of file, and belongs to that reader's layer.
"""
