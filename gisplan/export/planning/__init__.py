"""What planning writes: an `assessment`, its `papers`, a `brief`, `works` and a `comparison`.

Start at `assessment.folder`. `plan` puts a plan's places, routes and times into words for all.
"""
