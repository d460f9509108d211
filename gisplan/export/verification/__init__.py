"""A result beside an observed flood: its page and its GIS files. Start at `folder`."""
