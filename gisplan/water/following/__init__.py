"""Following a flood until it has gone down. Start at `course`.

`recorder` keeps what is read along the way, and `cache` lets every command reuse the result.
"""
