"""Numba kernels, compiled once and kept in the user's cache so that a read-only install works."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from gisplan.storage.cache import cache_dir

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use. The kernel releases the GIL, and divides by zero as NumPy does.

    Numba notices a change only in the kernel's own file, so keep what it calls beside it.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy"}
    config: Any = numba.config
    usual = config.CACHE_DIR
    config.CACHE_DIR = str(cache_dir() / "kernels")
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # nowhere to write: compile in every process instead
        return cast(Function, numba.njit(**options)(function))
    finally:
        config.CACHE_DIR = usual


def inlined(function: Function) -> Function:
    """A part of a kernel that is compiled into its caller, for use in an innermost loop."""
    options: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))
