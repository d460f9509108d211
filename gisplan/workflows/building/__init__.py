"""Building a district. Start at `build`, whose `inputs` are the user's files or `open_data`.

`request` has the options, and `sample` builds the bundled district.
"""
