"""An assessment's styled layers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle
from typing import get_args

from geopandas import GeoDataFrame

from gisplan.arrays import FloatArray
from gisplan.district.model import District
from gisplan.export import palette
from gisplan.export.gis.district import (
    HEX_LABELS,
    SITES,
    STREET_NAMES,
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
from gisplan.language.message import message
from gisplan.rules.works import AnyKind

PEOPLE = (1, 10, 50, 150, 400)
CHANCES = (0.0001, 0.1, 0.25, 0.5, 0.9)
ORDER_MIN = (-10_000, 0, 15, 30, 60)
NAMES = Labels('"name"', from_scale=15_000)


def assessment_layers(tables: Tables, plan: GeoDataFrame, blocks: GeoDataFrame) -> list[Layer]:
    """From the top of the map down."""
    hexes = partial(_hex_layer, tables.hexes)
    closing = [Line(colour, 0.25 + 0.1 * n) for n, colour in enumerate(palette.WATER[1:])]
    unknown = Line(palette.UNKNOWN, 0.2, dashed=True)
    closures = ranges("closure_probability", (*CHANCES[:2], *CHANCES[3:]), closing, unknown)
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
        Class(message("assess.key.no_place"), Line(palette.DANGER, 0.5), "\"shelter\" = ''"),
        Class(message("assess.key.route"), Line(palette.SAFE, 0.5), "\"shelter\" <> ''"),
    ]
    zones = [
        Class(
            message("assess.zone.name", zone=name),
            Fill(f"{colour}50", colour, 0.5),
            f"\"zone\" = '{name}'",
        )
        for name, colour in zip(tables.zones["zone"], palette.HEAT[::-1], strict=False)
    ]
    sites = Style(categories("kind", SITES, "land.site"), NAMES)
    lifelines = Style(single(Line(palette.FORECAST, 1.6)), Labels('"rank"', size_pt=11, bold=True))
    return [
        _layer("shelters", tables.shelters, Style(shelters, NAMES)),
        _layer("sites", tables.sites, sites, visible=False),
        _layer("lifelines", tables.lifelines, lifelines),
        _layer("road_blocks", blocks, Style(single(Line(palette.DANGER, 1)), NAMES), visible=False),
        _layer("plan", plan, Style(routes), visible=False),
        _layer("zones", tables.zones.iloc[::-1], Style(zones)),
        _layer("streets", tables.streets, Style(closures, STREET_NAMES)),
        replace(in_base(streets_layer(tables.streets)), fields="assess.field"),
        hexes("people_cut_off", PEOPLE, palette.HEAT, visible=True),
        hexes("people_flooded", PEOPLE[:4], palette.WATER[1:]),
        hexes("cut_off_probability", CHANCES, palette.HEAT),
        hexes("latest_order_min", ORDER_MIN, palette.HEAT[::-1]),
        *base_layers(tables.assessment.network.district),
    ]


def _layer(name: str, table: GeoDataFrame, style: Style, visible: bool = True) -> Layer:
    title = message(f"assess.layer.{name}")
    return Layer(name, table, title, style, visible=visible, fields="assess.field")


def _hex_layer(
    hexes: GeoDataFrame,
    field: str,
    bounds: Sequence[float],
    colours: Sequence[str],
    visible: bool = False,
) -> Layer:
    fills = [Fill(f"{colour}c0", palette.PAPER) for colour in colours]
    empty = Class("", Fill("#00000000", palette.BASE["grid"], 0.05))
    unknown = Class(
        message("assess.key.unknown"), Fill(palette.UNKNOWN, hatched=True), '"people_unknown" >= 1'
    )
    doubtful = [unknown] if "people_unknown" in hexes else []
    style = Style([empty, *ranges(field, bounds, fills), *doubtful], HEX_LABELS)
    title = message(f"assess.field.{field}")
    return Layer("hexes", hexes, title, style, visible=visible, fields="assess.field")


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
        _hex_layer(hexes, "people_must_leave", PEOPLE, palette.HEAT, visible=True),
        *base_layers(district),
    ]


def difference_layer(hexes: GeoDataFrame, measure: str) -> Layer:
    """Green where the second has fewer people, and red where it has more."""
    field, colours = f"{measure}_change", (*palette.HOLLOW[:0:-1], "#ffffff", *palette.HEAT[1::2])
    fills = [Fill(f"{colour}c0", palette.BASE["grid"]) for colour in colours]
    style = Style(ranges(field, (-1_000_000, -50, -1, 1, 50), fills), HEX_LABELS)
    return Layer("hexes", hexes, message(f"compare.measure.{measure}"), style)
