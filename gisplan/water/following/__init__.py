"""Following a flood until it has gone down. Start at `course`.

`recorder` keeps what is read along the way, `cache` lets every command reuse the result, and
`cost` tells beforehand how long it will take.
"""
