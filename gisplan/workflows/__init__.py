"""Whole jobs: load, cache, compute, save and write. Each command calls one of them.

`building` makes districts, `games` plays episodes, and `planning` gives advice. `water` and
`verify` stand alone. All turn a `scenario` into `storms`, and write through `results`.
Start at `jobs`, which defines each job's options; `api` makes Python functions of them.
"""
