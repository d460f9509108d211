"""What an analyst changes in a district's file with a GIS.

`layers` reads the three layers that are theirs to edit, and refuses an edit to any other. Start
there. `rework` works out what follows from an edit, on opening. `merge` finds the edits, so that
they can be made again on a new build, and `rebuild` carries the rest of their work over to it.
"""
