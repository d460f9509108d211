"""A district's layers and their styles: in its own project, and as the base of other results."""

from dataclasses import replace

from geopandas import GeoDataFrame
from pandas import concat

from gisplan.district.model import District
from gisplan.export import palette
from gisplan.export.defences import defence_layers
from gisplan.export.frame.basemap import unmapped_water
from gisplan.export.gis.layers import Layer
from gisplan.export.gis.styles import (
    Class,
    Fill,
    Labels,
    Line,
    Marker,
    Style,
    categories,
    equals,
)
from gisplan.export.palette import BASE
from gisplan.language.message import message

BASE_GROUP = message("gis.group.base")
HEX_LABELS = Labels('"label"', from_scale=20_000, size_pt=7, colour=palette.MUTED)
STREET_NAMES = Labels('"name"', from_scale=8000, size_pt=7, colour=palette.MUTED)
AREAS = {"park": Fill(BASE["park"]), "water": Fill(BASE["water"], BASE["shore"])}
LINES = {"waterway": Line(BASE["shore"], 0.5), "railway": Line(BASE["railway"], 0.4, dashed=True)}
STRUCTURES = {name: Line(palette.STRUCTURE[name], 0.9) for name in ("bridge", "underpass")}
SITES = {
    "school": Marker(palette.MUTED, 1.6),
    "station": Marker(palette.WATER[3], 2.4, "diamond"),
    "campsite": Marker(palette.SERIES[4], 3, "triangle"),
    "care_home": Marker(palette.SERIES[3], 2.4),
    "depot": Marker(palette.SERIES[4], 2.4, "square"),
    "police": Marker(palette.ACCENT, 2.4, "square"),
    "hospital": Marker(palette.DANGER, 3.2, "cross_fill", palette.DANGER),
    "airfield": Marker(palette.INK, 4, "star"),
    "reactor": Marker(palette.INK, 3.5, "triangle"),
    "shelter": Marker(palette.SAFE, 3.5, "triangle"),
}


def base_map(district: District) -> list[Layer]:
    """Streets by name over water, parks and railways: enough to tell where a flood lies."""
    streets = district.streets[["osm_id", "name", "highway", "structure", "road_class", "geometry"]]
    return [in_base(streets_layer(streets)), *base_layers(district)]


def base_layers(district: District) -> list[Layer]:
    """Defences, water, parks and railways, to list last. QGIS wants each shape in its own layer."""
    unmapped = GeoDataFrame(geometry=unmapped_water(district), crs=district.backdrop.crs)
    backdrop, layers = concat([district.backdrop, unmapped.assign(kind="water", name="")]), []
    for name, symbols, shape in (("lines", LINES, "LineString"), ("areas", AREAS, "Polygon")):
        table = backdrop[backdrop.geom_type.str.endswith(shape)]
        style = Style(categories("kind", symbols, "gis.backdrop"))
        if len(table):
            title = message(f"gis.layer.backdrop_{name}")
            layers.append(Layer(f"backdrop_{name}", table, title, style, BASE_GROUP))
    return [*map(in_base, defence_layers(district.defences)), *layers]


def sites_layer(district: District) -> Layer:
    style = Style(categories("kind", SITES, "land.site"), Labels('"name"', from_scale=12_000))
    return Layer("sites", district.sites, message("gis.layer.sites"), style)


def streets_layer(streets: GeoDataFrame, for_editing: bool = False) -> Layer:
    """Streets in grey, wider for the main ones. To edit by, they are darker and show structures."""
    greys = BASE["street"], BASE["main_street"], BASE["main_street"], BASE["railway"]
    lines = {
        number: Line(palette.MUTED if for_editing else greys[number - 1], width_mm)
        for number, width_mm in enumerate((0.12, 0.2, 0.35, 0.5), 1)
    }
    classes = categories("road_class", lines, "land.link_class")
    if for_editing:
        classes += categories("structure", STRUCTURES, "land.structure")
    return Layer("streets", streets, message("gis.layer.streets"), Style(classes, STREET_NAMES))


def links_layer(links: GeoDataFrame) -> Layer:
    roads = {n: Line(palette.ROAD[n], 0.1 + 0.15 * n) for n in range(1, len(palette.ROAD))}
    classes = categories("link_class", roads, "land.link_class")
    classes += categories("structure", STRUCTURES, "land.structure")
    return Layer("links", links, message("gis.layer.links"), Style(classes))


def fabric_layer(hexes: GeoDataFrame) -> Layer:
    """Hexes by fabric, hatched where people have no route to a shelter."""
    known = {name: Fill(f"{colour}b0", palette.PAPER) for name, colour in palette.FABRIC.items()}
    other = Fill(f"{palette.OTHER_FABRIC}b0", palette.PAPER)
    classes = categories("fabric", known, "land.fabric")
    classes += [
        Class(name, other, equals("fabric", name))
        for name in sorted(set(hexes["fabric"]) - set(known))
    ]
    no_route = Fill(palette.DANGER, palette.DANGER, hatched=True)
    classes.append(
        Class(message("gis.class.no_route"), no_route, 'NOT "active" AND "population" > 0')
    )
    return Layer("hexes", hexes, message("gis.layer.fabric"), Style(classes, HEX_LABELS))


def in_base(layer: Layer, visible: bool = True) -> Layer:
    return replace(layer, group=BASE_GROUP, visible=visible)
