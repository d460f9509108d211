"""The Processing plugin for QGIS 3.22 and later, under Qt 5 or Qt 6.

It runs in QGIS's Python, which may be as old as 3.7, and imports nothing else of gisplan's.
`gisplan qgis-plugin` zips this folder with `commands.json`, which describes the commands.

Start at `algorithm`, which turns `parameters` into a command line, runs it with `program`, and
shows what it wrote with `loading`. `provider` is what QGIS registers.
"""

from typing import Any


def classFactory(iface: Any) -> Any:
    from .provider import Plugin

    return Plugin(iface)
