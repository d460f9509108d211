"""Flood evacuation planning and exercises on real districts.

These names are the whole public API. They load on first use, so that the command line starts fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gisplan.errors import GisplanError

if TYPE_CHECKING:
    from gisplan.workflows.api import Result, assess, build, run

__all__ = ["GisplanError", "Result", "assess", "build", "run"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'gisplan' has no attribute {name!r}")
    return getattr(import_module("gisplan.workflows.api"), name)
