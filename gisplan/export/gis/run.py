"""A flood run for GIS: its layers, how each is drawn, and their order in the project."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from geopandas import GeoDataFrame

from gisplan.district.model import District
from gisplan.export import palette
from gisplan.export.defences import defence_layers
from gisplan.export.gis.district import (
    HEX_LABELS,
    base_layers,
    fabric_layer,
    in_base,
    sites_layer,
    streets_layer,
)
from gisplan.export.gis.layers import Layer, RasterLayer
from gisplan.export.gis.rasters import write_flood_rasters, write_ground
from gisplan.export.gis.results import write_gis
from gisplan.export.gis.run_tables import RunTables
from gisplan.export.gis.styles import (
    CLEAR,
    Class,
    Fill,
    Labels,
    Line,
    Marker,
    Style,
    Symbol,
    categories,
    ranges,
)
from gisplan.games.flood.episode import Episode
from gisplan.language.catalogue import Catalogue
from gisplan.language.message import message
from gisplan.rules.ruleset import Rules
from gisplan.water.flood import Depths, Flood

TURNS, WHOLE = message("gis.group.turns"), message("gis.group.whole")
PEOPLE_BOUNDS = (1, 10, 50, 250)
WET = range(1, len(palette.WATER))
UNKNOWN_LINE = Line(palette.UNKNOWN, 0.25, dashed=True)
UNKNOWN_FILL = Fill(f"{palette.UNKNOWN}80", hatched=True)


def write_run_gis(
    folder: Path,
    district: District,
    flood: Flood,
    depths: Depths,
    episode: Episode,
    words: Catalogue,
    notes: Sequence[str] = (),
) -> None:
    """Write `results.gpkg`, `project.qgz`, `tables/` and the depth rasters of a run.

    `district` is the resolved one that the episode was played on.
    """
    tables = RunTables(district, flood, depths, episode)
    timeline, terrain = tables.timeline, district.terrain
    rasters: list[RasterLayer] = []
    if flood.rasters is not None:
        grid = terrain.transform, terrain.crs
        rasters = write_flood_rasters(
            folder, flood.rasters, *grid, timeline, episode.board.rules, words
        )
        write_ground(folder, terrain)
    hexes, streets = tables.hexes(), tables.streets()
    layers: list[Layer | RasterLayer] = [
        *defence_layers(district.defences, flood.defences),
        *_by_turn(tables),
        *_whole_episode(tables, hexes, streets),
        *(replace(raster, group=raster.group or WHOLE) for raster in rasters),
        in_base(sites_layer(district), visible=False),
        in_base(_doubting(streets_layer(streets))),
        in_base(fabric_layer(hexes), visible=False),
        *base_layers(district),
    ]
    title = words("gis.title.run", district=district.name, storm=flood.storm.title)
    write_gis(folder, title, layers, words, timeline, [*notes, *district.credits])


def _doubting(streets: Layer) -> Layer:
    """The layer with a class for streets of unknown depth, which would otherwise pass for dry."""
    unknown = Class(message("gis.class.unknown_street"), UNKNOWN_LINE, '"peak_depth_m" IS NULL')
    return replace(streets, style=replace(streets.style, classes=[*streets.style.classes, unknown]))


def _by_turn(tables: RunTables) -> list[Layer]:
    hexes, links = tables.hex_turns(), tables.link_turns()
    rules = tables.episode.board.rules
    wet_lines = {n: Line(palette.FLOODED_STREET[n], 0.25 + 0.1 * n) for n in WET}
    flooded = Style(_water_classes("water_class", wet_lines, rules))
    routes = [Line(palette.SAFE, width) for width in (0.3, 0.7, 1.3)]
    views = (
        ("shelters", tables.shelters(), "shelters", _shelters(), True),
        ("unit_turns", tables.unit_turns(), "units", _units(), True),
        ("street_spells", tables.street_spells(), "flooded_streets", flooded, True),
        ("link_turns", links, "link_water", flooded, False),
        ("link_turns", links, "routes", Style(ranges("walkers", [1, 200, 1000], routes)), True),
        ("hex_turns", hexes, "hex_water", _water("water_class", rules), False),
        ("hex_turns", hexes, "known_water", _water("known_class", rules), False),
        ("hex_turns", hexes, "evacuation", _evacuation(), True),
    )
    return [
        Layer(name, table, message(f"gis.layer.{title}"), style, TURNS, visible)
        for name, table, title, style, visible in views
    ]


def _whole_episode(tables: RunTables, hexes: GeoDataFrame, streets: GeoDataFrame) -> list[Layer]:
    bounds_m = tables.episode.board.rules.water.limits_m
    wet = [Line(palette.FLOODED_STREET[n], 0.25 + 0.1 * n) for n in WET]
    dry = Class(
        message("gis.range.under", high=bounds_m[0]),
        Line(palette.BASE["street"], 0.12),
        f'"peak_depth_m" < {bounds_m[0]}',
    )
    views = (
        (
            "streets",
            streets,
            "street_peak",
            [dry, *ranges("peak_depth_m", bounds_m, wet, UNKNOWN_LINE)],
        ),
        ("links", tables.links(), "link_cuts", _cuts(tables.timeline.turns)),
        ("hexes", hexes, "outcome", _outcome()),
        ("hexes", hexes, "threatened_people", _people("threatened_people")),
        ("hexes", hexes, "people_flooded", _people("flooded")),
        ("hexes", hexes, "people_cut_off", _people("cut_off")),
    )
    return [
        Layer(name, table, message(f"gis.layer.{title}"), Style(classes), WHOLE, visible=False)
        for name, table, title, classes in views
    ]


def _shelters() -> Style:
    room, full = Marker(palette.SAFE, 3.6, "triangle"), Marker(palette.INK, 3.6, "triangle")
    classes = [
        Class(message("gis.class.has_room"), room, '"occupants" < "capacity"'),
        Class(message("gis.class.full"), full, '"occupants" >= "capacity"'),
    ]
    return Style(classes, Labels('"name"', from_scale=20_000))


def _units() -> Style:
    marks = {status: Marker(c, 2.4, "square", palette.INK) for status, c in palette.UNIT.items()}
    symbols = {
        "idle": marks["idle"],
        "moving": marks["on_its_way"],
        "convoy": replace(marks["on_its_way"], shape="circle"),
        "working": replace(marks["on_station"], shape="diamond"),
        "on_station": marks["on_station"],
        "blocked": marks["blocked"],
    }
    labels = Labels('"unit"', from_scale=30_000, size_pt=7, bold=True)
    return Style(categories("status", symbols, "game.unit_status"), labels)


def _water_classes(field: str, symbols: Mapping[int, Symbol], rules: Rules) -> list[Class]:
    """Each class by name, with the depth at which it starts."""
    classes, lows_m = categories(field, symbols, "game.water_class"), rules.water.limits_m
    return [
        replace(each, label=message("gis.class.water", name=each.label, low_m=lows_m[n - 1]))
        if n
        else each
        for n, each in zip(symbols, classes, strict=True)
    ]


def _water(field: str, rules: Rules) -> Style:
    fills = {n: Fill(f"{colour}c0", palette.PAPER) for n, colour in enumerate(palette.WATER)}
    unknown = Class(message("gis.range.unknown"), UNKNOWN_FILL, f'"{field}" IS NULL')
    return Style([*_water_classes(field, fills, rules), unknown], HEX_LABELS)


def _evacuation() -> Style:
    def outlined(colour: str) -> Fill:
        return Fill(f"{colour}22", colour, 0.35)

    order = palette.ORDER
    cases = (
        ("trapped", Fill(f"{palette.DANGER}40"), '"trapped" > 0'),
        ("transmitting", outlined(order["transmission"]), "\"status\" = 'transmitting'"),
        ("alerted", outlined(order["alerted"]), "\"status\" IN ('alerted', 'moving')"),
        ("arrived", outlined(order["evacuated"]), "\"status\" = 'arrived'"),
        ("blocked", Fill(CLEAR, palette.DANGER, 0.5), "\"status\" = 'blocked'"),
    )
    classes = [Class(message(f"gis.class.{name}"), fill, where) for name, fill, where in cases]
    outline = Fill(CLEAR, palette.BASE["grid"])
    grid = Class(message("gis.class.hex"), outline, from_scale=HEX_LABELS.from_scale)
    return Style([grid, *classes], HEX_LABELS)


def _cuts(turns: int) -> list[Class]:
    """Classes of street by the turn of their cut: the earlier, the darker."""
    bounds = sorted({turns * part // 4 for part in range(4)})
    lines = [Line(colour, 0.7) for colour in palette.HEAT[::-1][: len(bounds)]]
    never = '"cut_turn" IS NULL AND "peak_depth_m" IS NOT NULL'
    open_line = Class(message("gis.class.never_cut"), Line(palette.BASE["grid"], 0.15), never)
    return [open_line, *ranges("cut_turn", bounds, lines)]


def _people(field: str) -> list[Class]:
    fills = [Fill(f"{colour}b0", palette.PAPER) for colour in palette.HEAT[-len(PEOPLE_BOUNDS) :]]
    return ranges(field, PEOPLE_BOUNDS, fills)


def _outcome() -> list[Class]:
    cases = (
        ("spared", palette.BASE["outside"], 'NOT "threatened" AND NOT "ordered_out"'),
        ("needless", palette.ORDER["alerted"], 'NOT "threatened" AND "ordered_out"'),
        ("got_out", palette.SAFE, '"threatened" AND "saved" >= "threatened_people"'),
        ("left", palette.DANGER, '"threatened" AND "saved" < "threatened_people"'),
    )
    classes = [
        Class(message(f"gis.class.{name}"), Fill(f"{colour}90", palette.PAPER), where)
        for name, colour, where in cases
    ]
    unknown = '"unknown" > 0'
    return [*classes, Class(message("gis.class.unknown_depth"), UNKNOWN_FILL, unknown)]
