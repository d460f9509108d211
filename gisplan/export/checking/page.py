"""Write a district's checking map."""

from pathlib import Path
from typing import Any

import numpy as np

from gisplan.arrays import IntArray
from gisplan.district.corrections import street_stretches
from gisplan.district.edits.layers import correction_row
from gisplan.district.model import District
from gisplan.district.resolve import without_route
from gisplan.district.terrain.model import Terrain
from gisplan.export.frame.basemap import coded, district_basemap, fabric_title, land_data
from gisplan.export.frame.charts import Bar, bar_chart
from gisplan.export.frame.page import render_page, write_page
from gisplan.export.frame.projection import Projection
from gisplan.export.gis.editing import DISTRICT_THEMES
from gisplan.export.palette import FABRIC, OTHER_FABRIC, ROAD
from gisplan.export.themes import for_page
from gisplan.language.catalogue import Catalogue
from gisplan.sources.places.corrections import Correction

LEAST_CHANGE_M = 0.1


def write_checking_map(path: Path, district: District, words: Catalogue) -> None:
    """Fabric, links, structures, sites, people without a route, terrain, and what was assumed."""
    basemap = district_basemap(district)
    hexes = district.hexes
    stranded = without_route(district)
    html = render_page(
        "export/checking/page.html",
        words,
        title=words("checking.title", name=district.name),
        basemap=basemap,
        script="export/checking/page.js",
        wording=["checking", "land"],
        data=_map_data(district, basemap.projection, words),
        styles=["export/checking/page.css"],
        district=district,
        guessed=int((hexes["fabric_source"] == "density").sum()),
        assumptions=[words(line) for line in district.assumptions],
        people=int(hexes["population"].sum()),
        stranded=stranded.sort_values("population", ascending=False, kind="stable"),
        charts=[_fabric_chart(district, words), _link_chart(district, words)],
        site_rows=_site_rows(district, words),
        underpasses=_underpasses(district),
    )
    write_page(path, html)


def terrain_changes(terrain: Terrain) -> IntArray:
    """For each cell: 0 left alone, 1 carved, 2 raised, 3 an outlet, 4 of unknown height."""
    change_m = terrain.bed_m - terrain.ground_m
    kinds = {
        3: terrain.open_water,
        4: np.isnan(terrain.raw_m),
        1: change_m < -LEAST_CHANGE_M,
        2: change_m > LEAST_CHANGE_M,
    }
    return np.select(list(kinds.values()), list(kinds), 0)


def _map_data(district: District, projection: Projection, words: Catalogue) -> dict[str, Any]:
    hexes, sites, terrain = district.hexes, district.sites, district.terrain
    return {
        "fingerprint": district.fingerprint,
        "land": land_data(district, words),
        "themes": for_page(DISTRICT_THEMES, {"hexes": hexes, "streets": district.streets}, words),
        "hexes": {name: hexes[name] for name in ("h3", "jobs", "school_places", "terrain_share")}
        | {"fabric_source": coded(hexes["fabric_source"])},
        "streets": {
            "osm_id": district.streets["osm_id"],
            "stretch": street_stretches(district.streets),
        },
        "fabrics": {
            name: fabric_title(name, words) for name in district.record.people_per_ha or FABRIC
        },
        "corrections": [_file_row(Correction.from_json(each)) for each in district.corrections],
        "sites": projection.points(sites.geometry.x, sites.geometry.y)
        | {name: sites[name] for name in ("kind", "name", "assumed", "source")}
        | {"capacity": sites["capacity"].astype(float)},
        "changes": projection.image(terrain_changes(terrain), terrain.transform, terrain.crs),
    }


def _file_row(correction: Correction) -> dict[str, Any]:
    """The filled cells of its row in a corrections file."""
    place = {"wkt": correction.geometry.wkt} if correction.geometry else {}
    cells = {
        name: str(cell) for name, cell in correction_row(correction).items() if cell is not None
    }
    return cells | place


def _fabric_chart(district: District, words: Catalogue) -> str:
    people = district.hexes.groupby("fabric")["population"].sum().sort_values(ascending=False)
    bars = [
        Bar(fabric_title(fabric, words), count, FABRIC.get(fabric, OTHER_FABRIC))
        for fabric, count in people.items()
    ]
    return bar_chart(words, words("checking.fabric_chart"), bars)


def _link_chart(district: District, words: Catalogue) -> str:
    counts = np.bincount(district.links["link_class"], minlength=len(ROAD))
    bars = [Bar(words(f"land.link_class.{i}"), int(n), ROAD[i]) for i, n in enumerate(counts)]
    return bar_chart(words, words("checking.link_chart"), bars[::-1])


def _site_rows(district: District, words: Catalogue) -> list[list[str]]:
    rows = []
    for kind, sites in district.sites.groupby("kind"):
        counts = [(sites["source"] == source).sum() for source in ("given", "osm", "assumed")]
        rows.append([words(f"land.site.{kind}"), *(words.number(int(n)) for n in counts)])
    return rows


def _underpasses(district: District) -> list[tuple[str, int]]:
    """Each underpass's name and hex. They flood first, so they are the first thing to check."""
    streets = district.streets
    found = streets[(streets["structure"] == "underpass") & (streets["hex"] >= 0)]
    places = set(zip(found["name"], found["hex"], strict=True))
    return sorted(places, key=lambda place: (not place[0], place))
