"""Safe writing. Start at `atomic`, through which every file and results folder is written.

`cache` is the user's cache, and `kernels` keeps compiled code in it. `bundles` stores arrays,
`formats` checks a stored file's version, and `memory` tunes the allocator.
"""
