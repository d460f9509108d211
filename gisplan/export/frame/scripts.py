"""Put JavaScript modules inside a page, so that it runs from disk with no build step.

A browser will not load a module from a file, but it will from an import map of data addresses.
"""

import base64
import posixpath
import re
from functools import cache
from pathlib import Path

from xstatic.pkg import leaflet

PACKAGE = Path(__file__).parents[2]
RELATIVE_IMPORT = re.compile(r'(?<=from ")\.[^"]+\.js(?=";)|(?<=^import ")\.[^"]+\.js', re.M)


def asset(name: str) -> str:
    """The text of a file, named from the top of the package: `export/frame/templates/page.css`."""
    return (PACKAGE / name).read_text("utf-8")


@cache
def import_map(entry: str) -> dict[str, str]:
    """The module `entry` and all that it imports, each under the name `gisplan/<its path>`."""
    addresses: dict[str, str] = {}
    waiting = [entry]
    while waiting:
        name = waiting.pop()
        if f"gisplan/{name}" not in addresses:
            source, imported = _with_full_names(name)
            encoded = base64.b64encode(source.encode()).decode()
            addresses[f"gisplan/{name}"] = f"data:text/javascript;charset=utf-8;base64,{encoded}"
            waiting += imported
    return addresses


@cache
def leaflet_file(name: str) -> str:
    """Leaflet's script or stylesheet, less its mentions of files that we do not ship."""
    text = (Path(leaflet.BASE_DIR) / name).read_text("utf-8")
    return re.sub(r"//# sourceMappingURL=\S+|background-image: url\(images/[^)]+\);", "", text)


def _with_full_names(name: str) -> tuple[str, list[str]]:
    imported = []

    def full_name(found: re.Match[str]) -> str:
        imported.append(posixpath.normpath(posixpath.join(posixpath.dirname(name), found[0])))
        return f"gisplan/{imported[-1]}"

    return RELATIVE_IMPORT.sub(full_name, asset(name)), imported
