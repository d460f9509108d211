"""What `invest` writes. Start at `investment`.

`figures` has the numbers, `findings` the sentences, `tables` the tables, and `note` the two pages.
"""
