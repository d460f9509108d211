"""Flood evacuation planning and exercises on real districts.

These names are the whole public API. They load on first use, so that the command line starts fast.
"""

# ruff: noqa: F405

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from gisplan.errors import GisplanError

if TYPE_CHECKING:
    from gisplan.workflows.api import *  # noqa: F403

__all__ = [
    "GisplanError", "Result",
    "assess", "brief", "build", "compare", "invest", "run", "verify", "water",
]  # fmt: skip


class _Package(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'gisplan' has no attribute {name!r}")
        return getattr(import_module("gisplan.workflows.api"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        """Importing the package `gisplan.water` would otherwise hide the function of that name."""
        if not (name in __all__ and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return __all__


sys.modules[__name__].__class__ = _Package
