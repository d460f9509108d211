"""An assessment's print atlas for QGIS: a page for each zone, over one named flood."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pandas import DataFrame

from gisplan.export.gis.district import BASE_GROUP
from gisplan.export.gis.layers import Atlas, Layer, RasterLayer
from gisplan.export.gis.rasters import write_peak_rasters
from gisplan.export.planning import caveats
from gisplan.export.planning.assessment.advice import not_cleared, zone_order
from gisplan.export.planning.assessment.tables import Tables
from gisplan.export.planning.phrases import cut, isolated
from gisplan.export.planning.plan.clock import duration
from gisplan.language.catalogue import Catalogue
from gisplan.language.message import message
from gisplan.planning.study import Study
from gisplan.water.flood import Flood

ON_THE_MAP = "shelters", "plan", "zones", "backdrop_areas"
SHELTERS_NAMED, LONGEST_NAME = 8, 40  # so that the list stays on the page


def flood_rasters(folder: Path, flood: Flood, study: Study, words: Catalogue) -> list[RasterLayer]:
    """Write the flood's peak depth and hazard, as layers that name its storm."""
    assert flood.rasters is not None
    terrain = study.district.terrain
    grid = terrain.transform, terrain.crs
    depth, *others = write_peak_rasters(
        folder, flood.rasters, *grid, study.rules, words, with_speed=False
    )
    storm = flood.storm.title
    return [
        replace(depth, title=message("gis.layer.depth_in", storm=storm), visible=True),
        *(replace(each, title=message("gis.layer.hazard_in", storm=storm)) for each in others),
    ]


def with_rasters(
    layers: Sequence[Layer], rasters: Sequence[RasterLayer]
) -> list[Layer | RasterLayer]:
    """The rasters go under the streets, and over open water and parks."""
    areas = [replace(each, group=None) for each in layers if each.name == "backdrop_areas"]
    return [*(each for each in layers if each.name != "backdrop_areas"), *rasters, *areas]


def zone_atlas(
    tables: Tables,
    plan: DataFrame,
    layers: Sequence[Layer | RasterLayer],
    flood: Flood | None,
    words: Catalogue,
) -> Atlas | None:
    """A print layout with a page for each zone, or None if nobody has to leave."""
    study, zones = tables.assessment.study, tables.zones["zone"]
    name = study.district.name
    pages = {}
    for row, zone in enumerate(zones):
        said = [
            words(zone_order(tables, row)),
            words(tables.clock.note) if tables.on_clock else "",
            _clearance(tables, row, words),
            where_they_go(plan[plan["zone"].isin(zones[: row + 1])], words),
        ]
        heading = words("gis.atlas.heading", name=name, zone=zone)
        pages[zone] = heading, "\n\n".join(filter(None, said))
    water = words("gis.atlas.water", storm=flood.storm.title) if flood else ""
    footer = " · ".join(filter(None, (water, caveats.stamp(study, words), *study.district.credits)))
    drawn = [
        each
        for each in layers
        if (each.visible if isinstance(each, RasterLayer) else each.name in ON_THE_MAP)
        or each.group == BASE_GROUP
    ]
    title, depth = words("gis.atlas.name", name=name), words("gis.layer.peak_depth")
    return Atlas(title, "zones", "zone", pages, footer, depth, drawn) if pages else None


def _clearance(tables: Tables, row: int, words: Catalogue) -> str:
    zones, held = tables.zones, tables.assessment.plan.zones[: row + 1]
    if never := not_cleared(held):
        return " ".join(map(words, never))
    return words(
        "gis.atlas.together" if row else "gis.atlas.alone",
        zones=", ".join(zones["zone"][: row + 1]),
        people=int(zones["people"][row]),
        time=duration(max(zone.in_by_min for zone in held) - held[0].order_min),
    )


def where_they_go(parties: DataFrame, words: Catalogue) -> str:
    """A list whose figures add up to everyone in those rows of a plan."""
    housed = parties[(parties["shelter_number"] > 0) & (parties["people"] > 0)]
    shelters = housed.groupby(["shelter_number", "shelter", "shelter_confirmed"], as_index=False)
    largest = shelters[["people"]].sum().sort_values("people", ascending=False, kind="stable")
    lines = [
        words(
            f"gis.atlas.{'shelter' if row['shelter_confirmed'] else 'candidate'}",
            number=row["shelter_number"],
            name=isolated(cut(row["shelter"], LONGEST_NAME)),
            people=row["people"],
        )
        for row in largest.head(SHELTERS_NAMED).to_dict("records")
    ]
    others = largest["people"].iloc[SHELTERS_NAMED:]
    rest = {
        "others": others.sum(),
        "friends": parties["to_friends"].sum(),
        "no_place": parties["people"][parties["shelter_number"] == 0].sum(),
    }
    lines += [
        words(f"gis.atlas.{key}", people=int(people), count=len(others))
        for key, people in rest.items()
        if people
    ]
    if not largest["shelter_confirmed"].head(SHELTERS_NAMED).all():
        lines.append(words("gis.atlas.to_confirm"))
    return "\n".join([words("gis.atlas.shelters"), *lines])
