"""One heap for the whole process, so that memory which one stage frees serves the next."""

import ctypes
import os
import sys
from contextlib import suppress

M_ARENA_MAX = -8  # from glibc's malloc.h


def share_one_heap() -> None:
    """Save memory by giving Arrow and all threads one heap. Call it before Arrow is imported."""
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if sys.platform == "linux":
        with suppress(AttributeError):  # another C library than glibc
            ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
