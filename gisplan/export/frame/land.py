"""The data behind `land.js`: the layers of fabric, roads and relief that several maps offer."""

from typing import Any

from gisplan.district.model import District
from gisplan.export.frame.basemap import coded
from gisplan.language.catalogue import Catalogue


def land_data(district: District, words: Catalogue) -> dict[str, Any]:
    """Public facts about hexes and links."""
    hexes, links = district.hexes, district.links
    fabric = coded(hexes["fabric"])
    return {
        "fabric": fabric | {"titles": [fabric_title(name, words) for name in fabric["names"]]},
        "population": hexes["population"],
        "elevation_m": hexes["elevation_m"],
        "links": {
            "a": links["a"],
            "b": links["b"],
            "rank": links["link_class"],
            "name": coded(links["name"]),
            "structure": coded(links["structure"]),
        },
    }


def fabric_title(fabric: str, words: Catalogue) -> str:
    """A fabric that a user's ruleset adds keeps the name that they gave it."""
    key = f"land.fabric.{fabric}"
    return words(key) if key in words.entries else fabric
