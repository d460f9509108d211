"""A user's points, lines and areas: a boundary, sites, corrections, defences and flood marks.

Each module reads one option's file. `sites` is a typical one to start at.
"""
