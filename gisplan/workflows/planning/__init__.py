"""`assess`, `brief`, `invest` and `compare`. Start at `assess`.

`studies` turns the options into a study, and `batches` runs its storms on `workers`.
"""
