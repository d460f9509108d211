"""The evacuation plan. Start at `model`, which joins the `zones` to their `schedule`.

`check` tries a plan on a storm, and `replay` carries out its file of orders.
"""
