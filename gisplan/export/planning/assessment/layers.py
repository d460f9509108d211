"""An assessment's styled layers."""

from dataclasses import replace
from itertools import cycle
from typing import get_args

from geopandas import GeoDataFrame

from gisplan.arrays import FloatArray
from gisplan.district.model import District
from gisplan.export import palette
from gisplan.export.defences import defence_layers
from gisplan.export.gis.district import (
    HEX_LABELS,
    SITES,
    base_layers,
    in_base,
    streets_layer,
)
from gisplan.export.gis.layers import Layer
from gisplan.export.gis.styles import (
    Class,
    Fill,
    Labels,
    Line,
    Marker,
    Style,
    categories,
    ranges,
    single,
)
from gisplan.export.planning.assessment.tables import HEX_FIELDS, STREET_FIELDS, Tables
from gisplan.export.themes import Theme
from gisplan.language.message import message
from gisplan.rules.works import AnyKind

FIELDS = "assess.field"
CHANCES = (0.0001, 0.1, 0.25, 0.5)
MUST_LEAVE = Theme("must_leave", "hexes", "people_must_leave", palette.HEAT, FIELDS)
# On the report's map and in the QGIS project. The first of a table is its default style.
THEMES = (
    Theme(
        "closure",
        "streets",
        "closure_probability",
        palette.FLOODED_STREET[1:],
        FIELDS,
        CHANCES,
        "0%",
    ),
    Theme("plan", "streets", "plan_walkers", (*palette.HOLLOW[1:], palette.INK), FIELDS),
    Theme("cut_off", "hexes", "people_cut_off", palette.HEAT, FIELDS),
    Theme("flooded", "hexes", "people_flooded", palette.WATER[1:], FIELDS),
    MUST_LEAVE,
    Theme(
        "cut_off_chance", "hexes", "cut_off_probability", palette.HEAT[1:], FIELDS, CHANCES, "0%"
    ),
)
# The report words these minutes as times of its own.
ORDER = Theme(
    "order", "hexes", "latest_order_min", palette.HEAT[::-1], FIELDS, (-10_000, 0, 15, 30, 60)
)
NAMES = Labels('"name"', from_scale=15_000)
# A zone's page of the atlas leaves out the zones that come after it.
ON_THIS_PAGE = """(coalesce(@atlas_pagename, '') = '' OR "zone" <= @atlas_pagename)"""
# A shelter of the plan has the number that the papers and the atlas give it, at every scale.
NUMBERED = Labels(
    f"""trim(if("planned" > 0 AND {ON_THIS_PAGE}, 'S' || "number", '') || ' ' ||"""
    f""" if(@map_scale <= {NAMES.from_scale}, coalesce("name", ''), ''))"""
)


def assessment_layers(tables: Tables, plan: GeoDataFrame, blocks: GeoDataFrame) -> list[Layer]:
    """From the top of the map down."""
    shelters = [
        Class(message("assess.key.floods"), Marker(palette.DANGER, 3, "triangle"), 'NOT "usable"'),
        Class(
            message("assess.key.candidate"),
            Marker(palette.PAPER, 3, "triangle", palette.SAFE),
            '"usable" AND NOT "confirmed"',
        ),
        Class(message("assess.key.shelter"), SITES["shelter"], '"usable" AND "confirmed"'),
    ]
    routes = [
        Class(
            message("assess.key.no_place"),
            Line(palette.DANGER, 0.5),
            f"\"shelter\" = '' AND {ON_THIS_PAGE}",
        ),
        Class(
            message("assess.key.route"),
            Line(palette.SAFE, 0.5),
            f"\"shelter\" <> '' AND {ON_THIS_PAGE}",
        ),
    ]
    zones = [
        Class(
            message("assess.zone.name", zone=name),
            Fill(f"{colour}20", colour, 0.7),
            f"\"zone\" = '{name}' AND {ON_THIS_PAGE}",
        )
        for name, colour in zip(tables.zones["zone"], palette.HEAT[::-1], strict=False)
    ]
    first_zone = plan[plan["people"] > 0].groupby("shelter_number")["zone"].min()
    opened = tables.shelters.assign(zone=tables.shelters["number"].map(first_zone).astype("string"))
    sites = Style(categories("kind", SITES, "land.site"), NAMES)
    lifelines = Style(single(Line(palette.FORECAST, 1.6)), Labels('"rank"', size_pt=11, bold=True))
    return [
        _layer("shelters", opened, Style(shelters, NUMBERED)),
        _layer("sites", tables.sites, sites, visible=False),
        *defence_layers(tables.defences),
        _layer("lifelines", tables.lifelines, lifelines),
        _layer("road_blocks", blocks, Style(single(Line(palette.DANGER, 1)), NAMES), visible=False),
        _layer("plan", plan, Style(routes)),
        _layer("zones", tables.zones.iloc[::-1], Style(zones[::-1])),
        *(theme.for_gis(tables.streets) for theme in THEMES if theme.table == "streets"),
        *(theme.for_gis(tables.hexes) for theme in (*THEMES, ORDER) if theme.table == "hexes"),
        replace(in_base(streets_layer(tables.streets)), fields=FIELDS),
        *base_layers(tables.assessment.network.district),
    ]


def _layer(name: str, table: GeoDataFrame, style: Style, visible: bool = True) -> Layer:
    title = message(f"assess.layer.{name}")
    return Layer(name, table, title, style, visible=visible, fields=FIELDS)


def investment_layers(
    district: District, works: GeoDataFrame, must_leave: FloatArray
) -> list[Layer]:
    """The works chosen, over the people who must leave without them."""
    kinds = zip(get_args(AnyKind), cycle(palette.SERIES))
    fills = {kind: Fill(f"{colour}30", colour, 0.7) for kind, colour in kinds}
    style = Style(categories("kind", fills, "invest.kind"), Labels('"rank"', size_pt=11, bold=True))
    hexes = district.hexes[HEX_FIELDS].assign(people_must_leave=must_leave.round(1))
    return [
        Layer("works", works, message("invest.works"), style, fields="invest.column"),
        in_base(streets_layer(district.streets[STREET_FIELDS])),
        replace(MUST_LEAVE.for_gis(hexes), visible=True),
        *base_layers(district),
    ]


def difference_layer(hexes: GeoDataFrame, measure: str) -> Layer:
    """Green where the second has fewer people, and red where it has more."""
    field, colours = f"{measure}_change", (*palette.HOLLOW[:0:-1], "#ffffff", *palette.HEAT[1::2])
    fills = [Fill(f"{colour}c0", palette.BASE["grid"]) for colour in colours]
    style = Style(ranges(field, (-1_000_000, -50, -1, 1, 50), fills), HEX_LABELS)
    return Layer("hexes", hexes, message(f"compare.measure.{measure}"), style)
