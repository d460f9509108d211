"""`gisplan build`: make a district from OpenStreetMap, a DEM and a population."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from gisplan.commands.options import Json, Lang, RulesName


def _file(text: str) -> Any:
    return Option(metavar="FILE", help=text, show_default=False)


def build(
    name: Annotated[
        str,
        Argument(metavar="NAME|FILE.gpkg", help="A name to keep it under in layers/, or a path."),
    ],
    place: Annotated[
        str | None, Option(metavar="TEXT", help='The area by name, such as "Moroni, Comoros".')
    ] = None,
    bbox: Annotated[str | None, Option(metavar="W,S,E,N", help="The area, in degrees.")] = None,
    boundary: Annotated[Path | None, _file("The area, as polygons.")] = None,
    osm: Annotated[Path | None, _file("OpenStreetMap extract: .pbf, .osm, .gz or .bz2.")] = None,
    dem: Annotated[
        list[Path] | None, _file("Elevation; repeat for tiles. Or glo30, gedtm30.")
    ] = None,
    population: Annotated[Path | None, _file("A raster, polygons, points or an H3 table.")] = None,
    sites: Annotated[Path | None, _file("Shelters, police stations, depots and others.")] = None,
    quarters: Annotated[Path | None, _file("Named polygons that are alerted together.")] = None,
    corrections: Annotated[Path | None, _file("Local knowledge. A rebuild keeps it.")] = None,
    forget_corrections: Annotated[
        bool, Option("--forget-corrections", help="Drop the earlier build's corrections.")
    ] = False,
    forget_edits: Annotated[
        bool, Option("--forget-edits", help="Drop the edits made to sites and defences in a GIS.")
    ] = False,
    idf: Annotated[Path | None, _file("The town's rainfall by return period and duration.")] = None,
    defences: Annotated[Path | None, _file("Dikes and walls, with their pumps and gates.")] = None,
    buildings: Annotated[Path | None, _file("Outlines, with floors or a height.")] = None,
    land_cover: Annotated[Path | None, _file("A raster of classes, or polygons.")] = None,
    rules: RulesName = None,
    resolution: Annotated[int, Option(metavar="7..11", help="H3 resolution of the hexes.")] = 9,
    cell_size: Annotated[
        float | None, Option(metavar="M", help="Terrain cell in metres. Default: from the DEM.")
    ] = None,
    offline: Annotated[bool, Option("--offline", help="Download nothing.")] = False,
    lang: Lang = "en",
    as_json: Json = False,
) -> None:
    """Build a district, and a map for checking it.

    What you do not give is downloaded. With no area, it is the population table's H3 cells, or
    else the part of the OSM file that the DEM covers. A file can be followed by its settings, as
    in "dem.asc::crs=EPSG:2154" or "census.gpkg::layer=blocks::population=POP20".

    \b
    Examples:
      gisplan build moroni --place "Moroni, Comoros"
      gisplan build mytown --osm town.osm.pbf --dem town.tif --offline
    """
    options: dict[str, Any] = locals() | {"dem": dem or ()}
    del options["lang"], options["as_json"]

    from gisplan.commands.printing.district import print_district
    from gisplan.commands.printing.terminal import print_json, print_written, showing_progress
    from gisplan.language.catalogue import catalogue
    from gisplan.workflows.building.build import build_district
    from gisplan.workflows.building.inputs import BuildRequest

    with showing_progress():
        built = build_district(BuildRequest(**options), lang)
    if as_json:
        print_json(built.summary)
        return
    print_district(built.summary, catalogue(lang), str(built.map_path))
    print_written(catalogue(lang), [built.path, built.map_path])
