"""Read, or download, everything that a district is made from."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import shapely

from gisplan.district.assemble import BuildInputs
from gisplan.district.corrections import by_index
from gisplan.district.edits.rebuild import Earlier, corrections_to_apply
from gisplan.district.hexes.grid import HexGrid, cells_over, check_cells, check_resolution
from gisplan.district.hexes.labels import in_label_order, label_texts
from gisplan.district.people.buildings import merge_buildings
from gisplan.district.terrain.conditioning import MARGIN_M
from gisplan.errors import DownloadError, InputError
from gisplan.language.message import message
from gisplan.progress import report
from gisplan.sources.downloads.catalogue import CATALOGUE, fetch
from gisplan.sources.downloads.overpass import mapped_ground
from gisplan.sources.files.source import Given, split_source
from gisplan.sources.geometry.crs import Bounds, describe, widen
from gisplan.sources.grids.rasters import Raster
from gisplan.sources.ground.buildings import read_buildings
from gisplan.sources.ground.cover import read_land_cover
from gisplan.sources.ground.dem import dem_footprint, doubt_feet, read_dem
from gisplan.sources.osm import Osm, osm_bounds, read_osm
from gisplan.sources.places.area import check_area, parse_bbox, read_boundary, read_quarters
from gisplan.sources.places.corrections import read_corrections
from gisplan.sources.places.defences import read_defences
from gisplan.sources.places.sites import read_sites
from gisplan.sources.population.read import Census, Population, read_population, take_census
from gisplan.sources.rain.idf import Idf, read_idf
from gisplan.workflows.building.open_data import (
    NONE,
    Record,
    download_dem,
    download_heights,
    download_rivers,
    land_to_download,
    source_named,
    with_more_buildings,
)
from gisplan.workflows.building.request import BuildRequest

INPUTS = (
    *("area", "osm", "buildings", "heights", "dem", "land_cover", "population"),
    *("sites", "quarters", "corrections", "idf", "rivers", "defences"),
)


def gather(request: BuildRequest, name: str, earlier: Earlier | None = None) -> BuildInputs:
    """Read or download every input. The user's files come first, so a slip wastes no download."""
    request, named = _without_names(request)
    _check_options(request)
    record = Record(request.offline, named)
    population = record.read("population", request.population, read_population)
    area, cells, osm = _choose_area(request, population, record)
    check_cells(cells)
    check_area(shapely.MultiPoint(HexGrid(cells).centres), request.resolution)
    grid, columns_rows = in_label_order(cells)
    reach = widen(grid.bounds, MARGIN_M)
    outline = shapely.coverage_union_all(grid.polygons) if area is None else area
    listed = record.read("sites", request.sites, read_sites, grid.bounds)
    sites = listed.sites if listed else None
    record.notes += [listed.understood] if listed else []
    quarters = record.read("quarters", request.quarters, read_quarters, grid.bounds)
    new = record.read("corrections", request.corrections, read_corrections, reach)
    if new is not None:
        new = by_index(new, pd.DataFrame({"h3": grid.cells, "label": label_texts(columns_rows)}))
    corrections = corrections_to_apply(earlier, new)
    if new is None and corrections:
        record.origins["corrections"] = message("origin.kept", count=len(corrections))
    idf = record.read("idf", request.idf, read_idf, record.notes)
    defences = record.read("defences", request.defences, read_defences, reach, record.notes)
    own = record.read("buildings", request.buildings, read_buildings, reach)
    cover = record.read("land_cover", request.land_cover, read_land_cover, reach)
    record.notes += [*(own[1:] if own else ()), *(cover.notes if cover else ())]
    land = outline if request.osm or request.place else land_to_download(outline, record)
    if not (idf or "idf" in named) and (idf := _earlier_curve(earlier)):
        record.origins["idf"] = message("origin.kept_idf")
    report("Reading the elevation")
    dem, cell_m, highest = _elevation(request, reach, grid, record)
    report("Reading the streets")
    osm_file = request.osm or fetch("overpass", reach, land)
    osm = osm or read_osm(osm_file, reach)
    for file in request.dem[:1]:
        doubt_feet(file, dem, osm.spot_heights)
    mapped = _mapped_ground(osm_file, reach, grid)
    if request.osm:
        record.given("osm", request.osm)
    else:
        record.downloaded("overpass")
        record.notes += [] if CATALOGUE["overpass"].mirrored else [message("open.overpass_policy")]
        mapped = mapped.intersection(mapped_ground(reach, land))
    _check_overlap(osm_file, "street", osm.streets, grid)
    _check_overlap(request.sites, "site", sites, grid)
    _check_overlap(request.quarters, "quarter", quarters, grid)
    census = _census(request, population, grid, reach, record)
    if quarters is None and census and "quarter" in census.words:
        record.origins["quarters"] = record.origins["population"]
    if own:
        osm = replace(osm, buildings=merge_buildings(own[0], osm.buildings))
        if kept := len(osm.buildings) - len(own[0]):
            record.notes.append(message("district.buildings_kept", count=kept))
    else:
        osm = with_more_buildings(osm, outline, reach, record)
    heights, rivers = download_heights(osm, reach, record), download_rivers(reach, record)
    cover, idf = cover or record.best("land_cover", reach), idf or record.best("idf", grid.bounds)
    return BuildInputs(
        name=name,
        grid=grid,
        columns_rows=columns_rows,
        osm=osm,
        dem=dem,
        cell_m=cell_m,
        area=area if request.place or request.bbox or request.boundary else None,
        outline=outline,
        mapped=mapped,
        population=census,
        sites=sites,
        quarters=quarters,
        corrections=corrections,
        listed_corrections=earlier.listed if earlier and new is None else new or (),
        idf=idf or (),
        defences=defences,
        highest=highest,
        more_dem=lambda box, m: (
            read_dem(request.dem, box, m) if request.dem else fetch("glo30", box, m)
        ),
        cover=cover,
        more_cover=partial(_more_cover, request.land_cover),
        heights=heights,
        rivers=rivers,
        origins={key: message(f"origin.of.{key}", origin=record.origins[key]) for key in INPUTS},
        notes=(*record.notes, *dem.notes, *osm.notes),
        credits=tuple(dict.fromkeys(record.credits)),
    )


def _elevation(
    request: BuildRequest, reach: Bounds, grid: HexGrid, record: Record
) -> tuple[Raster, float | None, Raster | None]:
    """The DEM, the terrain's cell if it is settled, and the highest points of an average."""
    if not request.dem:
        return *download_dem(reach, grid.bounds, request.cell_size, record), None
    record.given("dem", *request.dem)
    dem = read_dem(request.dem, reach, request.cell_size)
    averaged = dem.cell_m > 1.5 * dem.source_cell_m
    return dem, request.cell_size, read_dem(request.dem, reach, highest=True) if averaged else None


def _more_cover(file: Given | None, bounds: Bounds) -> Raster:
    cover: Raster | None = read_land_cover(file, bounds) if file else fetch("worldcover", bounds)
    if cover is None:
        raise DownloadError("ESA WorldCover has nothing there.")
    return cover


def _check_options(request: BuildRequest) -> None:
    check_resolution(request.resolution)
    areas = [
        f"--{way}" for way in ("place", "bbox", "boundary") if getattr(request, way) is not None
    ]
    if len(areas) > 1:
        raise InputError(f"{' and '.join(areas)} each set the area. Give only one of them.")
    if request.cell_size is not None and not 0 < request.cell_size < np.inf:
        raise InputError(
            f"--cell-size is {request.cell_size}. Give a length in metres, such as 10."
        )
    if request.population and split_source(request.population) in map(split_source, request.dem):
        raise InputError(
            f"{split_source(request.population)} is given as both --dem and --population. "
            "Give --population a file that counts people."
        )
    if not request.offline:
        return
    if request.place is not None:
        raise InputError("--place needs the network. With --offline, give --bbox or --boundary.")
    if missing := [f"--{flag} FILE" for flag in ("osm", "dem") if not getattr(request, flag)]:
        raise InputError(f"Nothing is downloaded with --offline. Add {' and '.join(missing)}.")


def _choose_area(
    request: BuildRequest, population: Population | None, record: Record
) -> tuple[Any, list[str], Osm | None]:
    """The area's polygon (None for an H3 table), its cells, and the OSM file if it was read."""
    osm = None
    if request.place is not None:
        place = fetch("nominatim", request.place)
        area, record.origins["area"] = place.boundary, message("origin.place", name=place.name)
        record.notes += place.notes
        check_area(area, resolution=7)
        area = land_to_download(area, record, limited=not request.osm)
    elif request.bbox is not None:
        area, record.origins["area"] = (
            parse_bbox(request.bbox),
            message("origin.box", box=request.bbox),
        )
    elif request.boundary is not None:
        area = record.read("area", request.boundary, read_boundary)
    elif population and (cells := population.cells(request.resolution)) is not None:
        record.origins["area"] = message("origin.cells")
        return None, sorted(set(cells)), None
    else:
        area, osm = _mapped_area(request)
        record.origins["area"] = message("origin.mapped")
    check_area(area, request.resolution)
    return area, cells_over(area, request.resolution), osm


def _mapped_area(request: BuildRequest) -> tuple[Any, Osm]:
    """The outline of the OSM file's streets and buildings, inside its own box and the DEM."""
    if request.osm is None:
        raise InputError(
            'Say where the district is: add --place "Town, Country", --bbox W,S,E,N, '
            "--boundary FILE or --osm FILE."
        )
    area = shapely.box(*(osm_bounds(request.osm) or (-180, -90, 180, 90)))
    if request.dem:
        area = area.intersection(dem_footprint(request.dem))
    if area.area:
        report("Reading the streets")
        osm = read_osm(request.osm, widen(area.bounds, MARGIN_M) if request.dem else None)
        mapped = [*osm.streets.geometry, *osm.buildings.geometry]
        area = area.intersection(shapely.GeometryCollection(mapped).convex_hull.buffer(1e-5))
    if not area.area:
        raise InputError(
            f"{split_source(request.osm)} has no street where the --dem files have heights. "
            "Give files of the same place, and check the DEM's CRS."
        )
    return area, osm


def _census(
    request: BuildRequest,
    population: Population | None,
    grid: HexGrid,
    reach: Bounds,
    record: Record,
) -> Census | None:
    if population is None and request.offline:
        return None
    if population is None:
        population = read_population(fetch("ghs_pop", grid.bounds))
        record.downloaded("ghs_pop")
    report("Reading the population")
    census = take_census(population, grid.cells, reach)
    record.notes += [census.understood] if request.population and census.understood else []
    return census


def _mapped_ground(osm_file: Given, reach: Bounds, grid: HexGrid) -> Any:
    """The hexes, and the ground around them as far as the OSM file reaches."""
    known = shapely.box(*reach).intersection(shapely.box(*(osm_bounds(osm_file) or reach)))
    return known.union(shapely.box(*widen(grid.bounds, 100)))


def _earlier_curve(earlier: Earlier | None) -> Idf:
    """The rainfall curve that the user gave to the build that this one replaces."""
    origin = earlier and earlier.facts["origins"].get("idf")
    if not earlier or not origin or "origin.downloaded" in str(origin):
        return ()
    return tuple((years, minutes, mm) for years, minutes, mm in earlier.facts["idf"])


def _without_names(request: BuildRequest) -> tuple[BuildRequest, dict[str, str]]:
    """The request with only its files, and the sources that it names, as in --dem glo30."""
    given = {what: getattr(request, what) for what in ("buildings", "land_cover", "idf")}
    named = {what: key for what in given if (key := source_named(what, given[what]))}
    files: dict[str, Any] = dict.fromkeys(named)
    for key in filter(None, (source_named("dem", each) for each in request.dem)):
        if len(request.dem) > 1:
            raise InputError(f"--dem {key} names a source to download. Give no other --dem.")
        named["dem"], files["dem"] = key, ()
    for what, key in named.items():
        if request.offline and key != NONE:
            flag = what.replace("_", "-")
            raise InputError(f"--{flag} {key} needs the network. With --offline, give a file.")
    return replace(request, **files), named


def _check_overlap(file: Given | None, thing: str, layer: Any, grid: HexGrid) -> None:
    if file is None or grid.tree.query(layer.geometry.to_numpy(), predicate="intersects").size:
        return
    raise InputError(
        f"{split_source(file)} has no {thing} in the area ({describe(grid.bounds)}). Give files "
        "of the same place, and check that longitude comes before latitude."
    )
