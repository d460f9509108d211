"""Numba kernels, compiled once and kept in the user's cache so that a read-only install works.

The cache is a private part of Numba. `pyproject.toml` pins the versions that are known to have it,
and `tests/storage/test_kernels.py` checks it before that range is widened.
"""

from collections.abc import Callable
from contextlib import suppress
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
from numba.core import caching

from gisplan.storage.cache import cache_dir

Function = TypeVar("Function", bound=Callable[..., Any])
_FunctionCache: Any = caching.FunctionCache  # its methods have no types


class _ForgivingCache(_FunctionCache):  # type: ignore[misc]
    """Numba's cache, but a full disk or a damaged entry only costs a compilation."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except (OSError, EOFError, UnpicklingError):
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError, EOFError, UnpicklingError):
            super().save_overload(sig, data)


def kernel(function: Function) -> Function:
    """Compile on first use. The kernel releases the GIL, and divides by zero as NumPy does.

    Numba notices a change only in the kernel's own file, so keep what it calls beside it.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    compiled: Any = numba.njit(**options)(function)
    config: Any = numba.config
    usual = config.CACHE_DIR
    config.CACHE_DIR = str(cache_dir() / "kernels")
    with suppress(RuntimeError):  # nowhere to write: compile in every process instead
        compiled._cache = _ForgivingCache(function)
    config.CACHE_DIR = usual
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A part of a kernel that is compiled into its caller, for use in an innermost loop.

    It cannot allocate, since counting references would cost more than its arithmetic.
    """
    options: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True, "_nrt": False}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))
