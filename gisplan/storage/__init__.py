"""Safe writing: atomic files and folders, the cache, and format versions."""
