"""What users type: rulesets, works and orders in files, and quantities on the command line.

Start at `documents`, which reads and checks a text file for `rulesets` and `works`. `quantities`
reads durations and storms, and `prices` reads money.
"""
