"""Which works to build. Start at `investment`.

`choice` picks among the `options` on some storms, and `investment` measures the pick on others.
Both simulate sets of works on a `testbed`. Our own suggestions are too many to simulate, so
`gains` estimates them and `portfolio` optimises. `benefits` discounts the damage prevented.
"""
