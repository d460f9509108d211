"""The flood game, with no input or output.

Start at `episode`, which plays `turn` after `turn` on a `board`. `state` is the truth, and
`knowledge` is what the `players` see when they give `orders`.
"""
