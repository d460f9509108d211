"""The storms of a study, and what is kept of each.

Start at `trials`, which draws them. Each gives an `outcome`, and `tally` adds those up.
"""
