"""Many storms: who is stranded, the zones and the evacuation plan, and works.

Start at `assessment`. A `study` runs `trials`; each gives an `outcome`, which a `tally` adds up.
`plan` makes `zones` and a `schedule` from the tally, and `replay` carries orders out in one storm.
For works, start at `investment`.
"""
