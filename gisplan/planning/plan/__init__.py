"""The evacuation plan. Start at `model`, which joins the `zones` to their `schedule`.

`replay` carries a plan's orders out in one storm.
"""
