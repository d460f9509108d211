"""Take each input that the user did not give from its best open source, and record where from."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import shapely
from geopandas import GeoDataFrame
from rasterio.features import shapes
from scipy import ndimage

from gisplan.district.people.buildings import merge_buildings
from gisplan.district.terrain.grid import CELL_BUDGET, CELL_SIZES_M, COARSEST_CHOSEN_M
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.downloads.catalogue import CATALOGUE, attempt, fetch, offering
from gisplan.sources.downloads.elevation import REFERENCE, bare_earth
from gisplan.sources.downloads.transfer import Transfer
from gisplan.sources.files.limits import MAX_DOWNLOAD_KM2, check_limit
from gisplan.sources.files.source import Given, split_source
from gisplan.sources.geometry.crs import DEGREES, METRES_PER_DEGREE, Bounds, describe, sides_m
from gisplan.sources.grids.rasters import Raster
from gisplan.sources.ground.cover import COVERS
from gisplan.sources.osm import CREDIT, Osm
from gisplan.sources.places.area import area_m2

T = TypeVar("T")
NONE = "none"
QUICK_CELLS = 400_000  # of a terrain made from downloaded lidar
BUILT_UP_SHARE, BUILDING_WITHIN_M = 0.9, 50  # of residential streets, where OSM has enough
SHORE_CELLS = 5
GEOFABRIK = CATALOGUE["geofabrik"].address


@dataclass
class Record:
    """Where each input came from, filled in as it is read.

    `named` has the key in the catalogue, or NONE, that the user gave in place of a file.
    """

    offline: bool
    named: Mapping[str, str]
    origins: dict[str, Message] = field(default_factory=dict)
    notes: list[Message] = field(default_factory=list)
    credits: list[str] = field(default_factory=lambda: [CREDIT])

    def given(self, what: str, *files: Given) -> None:
        names = ", ".join(split_source(file).path.name for file in files)
        self.origins[what] = message("origin.given", file=names)

    def read(
        self, what: str, file: Given | None, reader: Callable[..., T], *arguments: Any
    ) -> T | None:
        if file is None:
            self.origins[what] = message(f"origin.no_{what}")
            return None
        self.given(what, file)
        return reader(file, *arguments)

    def downloaded(self, key: str) -> None:
        service = CATALOGUE[key]
        self.origins[service.gives] = message("origin.downloaded", service=service.name)
        self.credits.append(service.credit)

    def remark(self, what: str, remarks: Sequence[Message]) -> None:
        """Say, after what was used, why a better source was not."""
        for remark in remarks:
            self.origins[what] = message("origin.instead", used=self.origins[what], fault=remark)
        self.notes += [remark for remark in remarks if remark.key == "open.failed"]

    def best(self, what: str, bounds: Bounds) -> Any:
        """From the first source that has it, or None. One that the user named must have it."""
        self.origins[what] = message(f"origin.no_{what}")
        named, found = self.named.get(what), None
        remarks: list[Message] = []
        if self.offline or named == NONE:
            return None
        for key in [named] if named else offering(what, bounds):
            found = fetch(key, bounds) if named else attempt(key, remarks, bounds)
            if found is not None:
                self.downloaded(key)
                self.notes += [message("open.coarse_curve")] * (key == "pxr4")
                break
        if named and found is None:
            raise Transfer(CATALOGUE[named]).failure("it has nothing here")
        self.remark(what, remarks)
        return found


def source_named(what: str, given: Given | None) -> str | None:
    """The key in the catalogue, or NONE, if that is what was typed and no file has that name."""
    word = str(given).lower().replace("-", "")
    known = word in offering(what) or (word == NONE and what != "dem")
    return word if given and known and not Path(str(given)).exists() else None


def land_to_download(
    area: shapely.Geometry, record: Record, limited: bool = True
) -> shapely.Geometry:
    """The area, less its sea if it is large. If `limited`, it must be small enough for Overpass."""
    land, remarks = area, list[Message]()
    if area_m2(area) / 1e6 > MAX_DOWNLOAD_KM2 and (
        cover := attempt("worldcover", remarks, area.bounds)
    ):
        dry = ~np.isnan(cover.values) & (cover.values != COVERS["water"])
        land = area.intersection(_outline(dry, cover))
        record.credits.append(CATALOGUE["worldcover"].credit)
    if (km2 := area_m2(land) / 1e6) > MAX_DOWNLOAD_KM2 and limited:
        address = attempt("geofabrik", remarks, land)
        fix = f"Download {address or f'an extract from {GEOFABRIK}'} and give it with --osm FILE."
        check_limit(f"The area {describe(area.bounds)}", km2, MAX_DOWNLOAD_KM2, "km2 of land", fix)
    if land.is_empty:
        raise InputError(f"The area {describe(area.bounds)} is all sea. Put longitude first.")
    return land


def download_dem(
    reach: Bounds, district: Bounds, cell_m: float | None, record: Record
) -> tuple[Raster, float | None]:
    """Bare earth, and the terrain's cell: as given, or for lidar one on which a storm is quick."""
    ground = bare_earth(reach, district, cell_m, record.named.get("dem"))
    parts: list[Any] = [CATALOGUE[key].name for key in ground.shares]
    if len(parts) > 1:
        shares = zip(parts, ground.shares.values(), strict=True)
        parts = [message("open.part", source=name, share=share) for name, share in shares]
    listed = reduce(lambda first, then: message("open.and", first=first, then=then), parts)
    record.origins["dem"] = message("origin.downloaded", service=listed)
    record.credits += [CATALOGUE[key].credit for key in (*ground.shares, REFERENCE)]
    record.remark("dem", ground.remarks)
    finest_m = max(math.sqrt(math.prod(sides_m(reach)) / QUICK_CELLS), ground.dem.cell_m)
    quick = (float(size) for size in CELL_SIZES_M if finest_m <= size < COARSEST_CHOSEN_M)
    return ground.dem, cell_m or next(quick, _coarse_cell_m(ground.dem, reach))


def with_more_buildings(osm: Osm, district: shapely.Geometry, reach: Bounds, record: Record) -> Osm:
    """Add Overture's buildings if many residential streets have none in OpenStreetMap."""
    share = _built_up_share(osm, district)
    if share >= BUILT_UP_SHARE and not (record.offline or "buildings" in record.named):
        record.origins["buildings"] = message("open.enough", share=share)
        return osm
    if (more := record.best("buildings", reach)) is None:
        return osm
    merged = merge_buildings(osm.buildings, more)
    count, name = max(len(merged) - len(osm.buildings), 0), CATALOGUE["overture"].name
    record.origins["buildings"] = message("open.added", count=count, source=name)
    return replace(osm, buildings=merged)


def download_heights(osm: Osm, reach: Bounds, record: Record) -> Raster | None:
    """The mean height of buildings, if any lacks its own."""
    record.origins["heights"] = message("origin.no_heights")
    return record.best("heights", reach) if osm.buildings["levels"].isna().any() else None


def download_rivers(reach: Bounds, record: Record) -> GeoDataFrame:
    """A district's `rivers`."""
    rivers = record.best("rivers", reach)
    if rivers is not None and rivers.empty:
        record.origins["rivers"] = message("open.no_river", source=CATALOGUE["jrc"].name)
    return GeoDataFrame(geometry=[], crs=DEGREES) if rivers is None else rivers


def _coarse_cell_m(dem: Raster, reach: Bounds) -> float | None:
    """The terrain's cell for a fine DEM, or None for a global DEM or a very large district."""
    affordable = math.prod(sides_m(reach)) / COARSEST_CHOSEN_M**2 < CELL_BUDGET
    return COARSEST_CHOSEN_M if affordable and dem.cell_m < COARSEST_CHOSEN_M / 2 else None


def _built_up_share(osm: Osm, district: shapely.Geometry) -> float:
    lines = osm.streets.geometry[osm.streets["highway"].isin(("residential", "living_street"))]
    middles = shapely.line_interpolate_point(lines.to_numpy(), 0.5, normalized=True)
    middles = middles[shapely.intersects(district, middles)]
    tree = shapely.STRtree(osm.buildings.geometry.to_numpy())
    near, _ = tree.query(middles, "dwithin", BUILDING_WITHIN_M / METRES_PER_DEGREE)
    return len(np.unique(near)) / max(len(middles), 1)


def _outline(dry: np.ndarray, cover: Raster) -> shapely.Geometry:
    """The dry cells, with their shores and rivers."""
    wide = ndimage.maximum_filter(dry, 2 * SHORE_CELLS + 1).astype(np.uint8)
    parts = shapes(wide, wide, transform=cover.transform)
    return shapely.union_all([shapely.geometry.shape(part) for part, _ in parts])
