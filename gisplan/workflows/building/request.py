"""The options of `gisplan build`."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gisplan.workflows.options import RulesName, Takes, option

File = Path | None  # with any settings after its name


@dataclass(frozen=True)
class BuildRequest:
    """What a district is to be made from, as the user gave it."""

    name: Annotated[
        str,
        Argument(metavar="NAME|FILE.gpkg", help="A name to keep it under in layers/, or a path."),
        Takes.NEW_DISTRICT,
    ]
    _: KW_ONLY
    place: Annotated[str | None, option("TEXT", 'The area by name, as "Moroni, Comoros".')] = None
    bbox: Annotated[str | None, option("W,S,E,N", "The area, in degrees."), Takes.EXTENT] = None
    boundary: Annotated[File, option("FILE", "The area, as polygons."), Takes.POLYGONS] = None
    osm: Annotated[File, option("FILE", "OpenStreetMap extract: .pbf, .osm, .gz or .bz2.")] = None
    dem: Annotated[
        Sequence[Path],
        option("FILE", "Elevation; repeat for tiles. Or glo30, gedtm30."),
        Takes.RASTER,
    ] = ()
    population: Annotated[
        File, option("FILE", "A raster, polygons, points or an H3 table."), Takes.LAYER
    ] = None
    sites: Annotated[
        File, option("FILE", "Shelters, police stations, depots and others."), Takes.VECTOR
    ] = None
    quarters: Annotated[
        File, option("FILE", "Named polygons that are alerted together."), Takes.POLYGONS
    ] = None
    corrections: Annotated[
        File, option("FILE", "Local knowledge. A rebuild keeps it."), Takes.VECTOR
    ] = None
    forget_corrections: Annotated[bool, Option(help="Drop the earlier build's corrections.")] = (
        False
    )
    forget_edits: Annotated[
        bool, Option(help="Drop the edits made to sites and defences in a GIS.")
    ] = False
    idf: Annotated[File, option("FILE", "The town's rainfall by return period and duration.")] = (
        None
    )
    defences: Annotated[
        File, option("FILE", "Dikes and walls, with their pumps and gates."), Takes.VECTORS
    ] = None
    buildings: Annotated[
        File, option("FILE", "Outlines, with floors or a height."), Takes.POLYGONS
    ] = None
    land_cover: Annotated[
        File, option("FILE", "A raster of classes, or polygons."), Takes.LAYER
    ] = None
    rules: RulesName = None
    resolution: Annotated[int, option("7..11", "H3 resolution of the hexes.")] = 9
    cell_size: Annotated[
        float | None, option("M", "Terrain cell in metres. Default: from the DEM.")
    ] = None
    offline: Annotated[bool, Option(help="Download nothing.")] = False
