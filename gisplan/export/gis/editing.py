"""A district's own file as an analyst meets it: its styles, its forms and its QGIS project.

The forms refuse what the readers in `sources.places` would refuse, and take their limits from them.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from geopandas import GeoDataFrame
from rasterio.transform import array_bounds

from gisplan.district.edits.layers import CANDIDATE_LAYERS, candidates_layer, corrections_layer
from gisplan.district.model import District
from gisplan.district.store import RASTERS
from gisplan.export import palette
from gisplan.export.defences import FIELDS, LINES, NAMES, POINTS
from gisplan.export.gis import district as base
from gisplan.export.gis.layers import Field, Layer, RasterLayer
from gisplan.export.gis.package import add_styles
from gisplan.export.gis.project import write_project
from gisplan.export.gis.styles import Fill, Labels, Line, Marker, Style, Symbol, categories, single
from gisplan.export.themes import Theme
from gisplan.language.catalogue import Catalogue
from gisplan.language.message import Message, message
from gisplan.rules.works import Work
from gisplan.sources.files.limits import MAX_SITE_PLACES
from gisplan.sources.places.candidates import CANDIDATE_FIELDS, CANDIDATE_KINDS, LONGEST_LIFE_Y
from gisplan.sources.places.corrections import CHANGES, HEX_CHANGES, STRUCTURES, TARGETS
from gisplan.sources.places.defences import LIMITS, LINE_KINDS, POINT_KINDS
from gisplan.sources.places.sites import SITE_KINDS

Form = dict[str, Field]

TEXT = Field()
SHAPES = {"points": "Point", "lines": "LineString", "polygons": "Polygon"}
# On the checking map and in the project.
DISTRICT_THEMES = (Theme("population", "hexes", "population", palette.DENSITY, "gis.field"),)
AS_BUILT = message("gis.group.as_built")


def style_district(path: Path, district: District, words: Catalogue) -> None:
    """Add default styles, field aliases and forms to a district's GeoPackage."""
    defences = _defences(district, (*LINE_KINDS, *POINT_KINDS), "lines")
    corrections = _corrections(district, "points", message("gis.layer.corrections"))
    layers = [_sites(district), defences, corrections, *map(_candidates, CANDIDATE_LAYERS)]
    backdrop = Style(categories("kind", base.AREAS | base.LINES, "gis.backdrop"))
    layers += [Layer("backdrop", district.backdrop, message("gis.layer.backdrop"), backdrop)]
    add_styles(path, [*layers, *_derived(district)], words)


def write_district_project(path: Path, package: str, district: District, words: Catalogue) -> None:
    """The project for the GeoPackage of that name beside it. QGIS draws one shape in a layer."""
    defences = [
        replace(_defences(district, kinds, name), shape=SHAPES[name])
        for name, kinds in (("points", POINT_KINDS), ("lines", LINE_KINDS))
    ]
    corrections = [
        replace(_corrections(district, name, message(f"gis.correct.{name}")), shape=shape)
        for name, shape in (SHAPES | {"table": "None"}).items()
    ]
    groups = {
        "edit": [_sites(district), *defences],
        "corrections": corrections,
        "candidates": [*map(_candidates, CANDIDATE_LAYERS)],
    }
    layers: list[Layer | RasterLayer] = [
        replace(layer, group=message(f"gis.group.{group}"))
        for group, members in groups.items()
        for layer in members
    ]
    backdrop = [
        Layer("backdrop", district.backdrop, message(f"gis.layer.backdrop_{name}"), style, shape=of)
        for name, of, style in (
            ("lines", "LineString", Style(categories("kind", base.LINES, "gis.backdrop"))),
            ("areas", "Polygon", Style(categories("kind", base.AREAS, "gis.backdrop"))),
        )
    ]
    derived = _derived(district)
    themes = [theme.for_gis(getattr(district, theme.table)) for theme in DISTRICT_THEMES]
    layers += [
        replace(layer, group=AS_BUILT)
        for layer in (*derived[:-1], *themes, *backdrop, derived[-1])
        if len(layer.table)
    ]
    layers.append(_ground(district, package))
    notes = [*map(words, district.assumptions), *district.credits]
    write_project(path, district.name, layers, words, notes=notes, package=package)


def _derived(district: District) -> list[Layer]:
    """The layers that a build works out, from the top of the map down."""

    def plain(name: str, table: GeoDataFrame, symbol: Symbol) -> Layer:
        title = message(f"gis.layer.{name}")
        return Layer(name, table, title, Style(single(symbol)), visible=False)

    return [
        plain("homes", district.homes, Marker(palette.MUTED, 0.8)),
        replace(base.links_layer(district.links), visible=False),
        base.streets_layer(district.streets, for_editing=True),
        plain("rivers", district.rivers, Fill(f"{palette.WATER[3]}80")),
        plain(
            "catchments",
            district.catchments,
            Fill(f"{palette.BASE['park']}80", palette.BASE["shore"]),
        ),
        base.fabric_layer(district.hexes),
    ]


def _ground(district: District, package: str) -> RasterLayer:
    """Heights, from which to read a crest level."""
    terrain = district.terrain
    shares = np.linspace(0, 1, len(palette.RELIEF), endpoint=False)
    heights_m = np.unique(np.floor(np.nanquantile(terrain.ground_m, shares))).tolist()
    return RasterLayer(
        package,
        message("gis.layer.ground"),
        terrain.crs,
        array_bounds(*terrain.ground_m.shape, terrain.transform),
        list(zip(heights_m, palette.RELIEF, strict=False)),
        table=RASTERS["ground_m"],
        group=AS_BUILT,
        visible=False,
    )


def _sites(district: District) -> Layer:
    form = {
        "kind": _kind("land.site", SITE_KINDS),
        "name": TEXT,
        "capacity": _number("capacity", 0, MAX_SITE_PLACES, whole=True),
        "floor_area_m2": _number("floor_area_m2", 0),
    }
    return replace(base.sites_layer(district), form=form)


def _defences(district: District, kinds: Sequence[str], title: str) -> Layer:
    form: Form = {"kind": _kind("defences.kind", kinds), "name": TEXT}
    figures = {name: _number(name, *LIMITS[name]) for name in LIMITS}
    if "dike" in kinds:
        # A line from the map or the DEM may take its crest from the ground.
        drawn = f"{_among('kind', LINE_KINDS)} AND coalesce(\"source\", '') NOT IN ('osm', 'dem')"
        form["height_m"] = _needed(figures["height_m"], drawn, "height_m", "crest_m")
        form["crest_m"] = _needed(figures["crest_m"], drawn, "height_m", "crest_m")
    if "pump" in kinds:
        form["flow_m3_s"] = _needed(figures["flow_m3_s"], _among("kind", ["pump"]), "flow_m3_s")
        form["width_m"] = figures["width_m"]
    symbols = {kind: symbol for kind, symbol in (LINES | POINTS).items() if kind in kinds}
    style = Style(categories("kind", symbols, "defences.kind"), NAMES)
    name = message(f"defences.layer.{title}")
    return Layer("defences", district.defences, name, style, fields=FIELDS, form=form)


def _corrections(district: District, shapes: str, title: Message) -> Layer:
    fabrics = {
        name: message(f"land.fabric.{name}") if name in palette.FABRIC else name
        for name in district.record.people_per_ha or palette.FABRIC
    }
    yes_or_no = Field(_named("gis.answer", ("yes", "no")))
    form: Form = {
        "structure": Field(_named("gis.structure", STRUCTURES)),
        **dict.fromkeys(("closed", "walk", "drive"), yes_or_no),
        "fabric": Field(fabrics),
        "population": _number("population", 0, whole=True),
        "jobs": _number("jobs", 0, whole=True),
        "must_leave_share": _number("must_leave_share", 0, 1),
        **dict.fromkeys(("quarter", "note", *TARGETS), TEXT),
    }
    form["structure"] = _checked(form["structure"], _filled(CHANGES), "change")
    if shapes == "table":
        placed = f"{_filled(['hex'])} OR ({_filled(TARGETS)} AND NOT {_filled(HEX_CHANGES)})"
        form["hex"] = _checked(TEXT, placed, "place")
    style = Style(single(_symbol(shapes, palette.DANGER)))
    return Layer(
        "corrections", corrections_layer([]), title, style, fields="gis.correction", form=form
    )


def _candidates(name: str) -> Layer:
    table, kinds = candidates_layer(name), CANDIDATE_LAYERS[name]
    form: Form = {"kind": _kind("gis.candidate_kind", kinds), "name": TEXT}
    for figure in table.columns.drop([*form, "geometry"]):
        form[figure] = _number(figure, *_limits(figure), whole=CANDIDATE_FIELDS[figure] is int)
        for kind in kinds:
            if figure in CANDIDATE_KINDS[kind]:
                form[figure] = _needed(form[figure], _among("kind", [kind]), *CANDIDATE_KINDS[kind])
    form["cost"] = _checked(form["cost"], _filled(["cost"]), "needed")
    symbol = _symbol(name.partition("_")[2], palette.FORECAST)
    style = Style(single(symbol), Labels('"name"', colour=palette.FORECAST))
    title = message(f"gis.layer.{name}")
    return Layer(name, table, title, style, fields="gis.candidate", form=form)


def _limits(figure: str) -> tuple[float, float | None]:
    """The least and the most that a candidate's figure may be."""
    if figure not in Work.model_fields:
        return (1, LONGEST_LIFE_Y) if figure == "life_y" else (0, None)
    low, high = Work.model_fields[figure].metadata
    return getattr(low, "ge", 0), high.le


def _symbol(shapes: str, colour: str) -> Symbol:
    if shapes == "polygons":
        return Fill(colour, colour, 0.5, hatched=True)
    return Line(colour, 0.9, dashed=True) if shapes == "lines" else Marker(colour, 3, "diamond")


def _kind(names: str, kinds: Sequence[str]) -> Field:
    return _checked(Field(_named(names, kinds), kinds[0]), _among("kind", kinds), "kind")


def _named(names: str, values: Iterable[str]) -> Mapping[str, Message]:
    return {value: message(f"{names}.{value}") for value in values}


def _number(name: str, low: float, high: float | None = None, whole: bool = False) -> Field:
    tests = [f'"{name}" >= {low}', *[f'"{name}" <= {high}'] * (high is not None)]
    tests += [f'"{name}" = round("{name}")'] * whole
    rule = ("whole" if whole else "number") + ("_from" if high is None else "_between")
    holds = f'"{name}" IS NULL OR ({" AND ".join(tests)})'
    return _checked(TEXT, holds, rule, low=low, high=high or 0)


def _needed(field: Field, when: str, *one_of: str) -> Field:
    rule = "needed" if len(one_of) == 1 else "height"
    return _checked(field, f"NOT ({when}) OR {_filled(one_of)}", rule)


def _checked(field: Field, holds: str, rule: str, **values: float) -> Field:
    return replace(field, checks=(*field.checks, (holds, message(f"gis.check.{rule}", **values))))


def _among(name: str, values: Iterable[str]) -> str:
    return f"coalesce(\"{name}\", '') IN ({', '.join(map(repr, values))})"


def _filled(names: Iterable[str]) -> str:
    """Whether any of those fields has a value."""
    return "(coalesce(concat({}), '') <> '')".format(", ".join(f'"{name}"' for name in names))
