"""A made-up place, and a reply for each service as that service would give it."""

import io
import re
import zipfile
from dataclasses import dataclass
from functools import cache
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pyarrow as pa
import rasterio
import shapely
import xarray
from affine import Affine
from pyarrow import parquet
from pyproj import Transformer
from rasterio.transform import from_bounds

from gisplan.sources.downloads.ghsl import MOLLWEIDE
from gisplan.sources.geometry.crs import project_bounds, widen

ROOFS_M = 6
ATLAS14 = b"""Point precipitation frequency estimates (millimeters)
NOAA Atlas 14 Volume 11 Version 2
Data type: Precipitation depth
Time series type: Partial duration
Project area: Texas
Latitude: 29.7600 Degree
Longitude: -95.3700 Degree


PRECIPITATION FREQUENCY ESTIMATES
by duration for ARI (years):, 1,2,10,100
5-min:, 12,15,21,32
60-min:, 45,57,83,124
24-hr:, 96,130,225,430

Date/time (GMT):  Tue Jan  6 10:00:00 2026
pyRunTime:  0.0211
"""
OUTSIDE_ATLAS14 = (
    b"result = 'none';\nErrorMsg =  'Error 3.0: Selected location is not within a project area';"
)


def geotiff(values, crs, transform, dtype="float32", nodata=None, scale=1):
    height, width = values.shape
    with rasterio.MemoryFile() as file:
        profile = {"nodata": nodata, "tiled": True, "compress": "deflate"}
        with file.open("GTiff", width, height, 1, crs, transform, dtype, **profile) as raster:
            raster.write(values.astype(dtype), 1)
            raster.scales = [scale]
        return file.read()


def ghsl_tile(west_m, north_m, per_cell):
    grid, body = Affine(100, 0, west_m, 0, -100, north_m), io.BytesIO()
    with zipfile.ZipFile(body, "w") as archive:
        archive.writestr("tile.tif", geotiff(np.full((100, 100), per_cell), MOLLWEIDE, grid))
        archive.writestr("about.pdf", "")
    return body.getvalue()


def as_parquet(rows, **options):
    body = io.BytesIO()
    parquet.write_table(pa.Table.from_pylist(rows), body, **options)
    return body.getvalue()


def match(name, box, importance=0.6, **fields):
    outline = shapely.geometry.mapping(shapely.box(*box))
    common = {"osm_type": "relation", "osm_id": 7, "category": "boundary", "place_rank": 16}
    return {**common, "display_name": name, "importance": importance, "geojson": outline, **fields}


@dataclass(frozen=True)
class World:
    """A town of 5 by 5 streets, on ground that rises to the east, with woods east of it."""

    lon: float
    lat: float

    @property
    def box(self):
        return self.lon - 0.003, self.lat - 0.003, self.lon + 0.003, self.lat + 0.003

    def ground_m(self, lon, lat):
        return 45 + 1000 * (lon - self.lon) + 0 * lat

    def raster(self, values, cell=1 / 3600, reach_m=6000, **options):
        west, south, east, north = widen(self.box, reach_m)
        lon, lat = np.meshgrid(np.arange(west, east, cell), np.arange(north, south, -cell))
        grid = Affine(cell, 0, west - cell / 2, 0, -cell, north + cell / 2)
        return geotiff(values(lon, lat), "EPSG:4326", grid, **options)

    @cache  # noqa: B019
    def glo30(self):
        def surface_m(lon, lat):
            in_town = np.maximum(abs(lon - self.lon), abs(lat - self.lat)) < 0.004
            return self.ground_m(lon, lat) + ROOFS_M * in_town

        return self.raster(surface_m)

    @cache  # noqa: B019
    def gedtm(self, times=1, plus=0.0, **options):
        return self.raster(lambda *at: self.ground_m(*at) * times + plus, **options)

    def lidar(self, east_of=-180, plus=0.0, gap=-9999):
        """Answers a WMS, a WCS or an ArcGIS image service."""

        def answer(handler):
            query = {k.lower(): v for k, v in parse_qs(urlsplit(handler.path).query).items()}
            if "subset" in query:
                (west, east), (south, north) = (re.findall(r"-?\d+", s) for s in query["subset"])
                box = [float(side) for side in (west, south, east, north)]
                crs = "EPSG:28992" if query["subset"][0][0] == "x" else "EPSG:27700"
            else:
                box = [float(side) for side in query["bbox"][0].split(",")]
                crs = query["crs"][0] if "crs" in query else f"EPSG:{query['bboxsr'][0]}"
            if "scalefactor" in query:
                size = [
                    round((box[n + 2] - box[n]) * float(query["scalefactor"][0])) for n in (0, 1)
                ]
            else:
                text = (
                    query.get("size") or query.get("scalesize") or query["width"] + query["height"]
                )
                size = [int(n) for n in re.findall(r"\d+", " ".join(text))]
            grid = from_bounds(*box, *size)
            to_degrees = Transformer.from_crs(crs, 4326, always_xy=True)
            corners = [grid @ at for at in ((0.5, 0.5), (size[0] - 0.5, 0.5), (0.5, size[1] - 0.5))]
            first, right, below = to_degrees.transform(*zip(*corners, strict=True))[0]
            across, down = (
                np.linspace(first, right, size[0]),
                np.linspace(0, below - first, size[1]),
            )
            lon = across + down[:, None]
            heights = np.where(lon > east_of, self.ground_m(lon, 0) + plus, gap)
            handler.send(geotiff(heights, crs, grid))

        return answer

    def streets(self, houses=True):
        elements, (west, south, _, _) = [], self.box
        for i, j in np.ndindex(5, 5):
            lon, lat, first = west + i * 0.0015, south + j * 0.0015, 1000 + (i * 5 + j) * 4
            elements.append({"type": "node", "id": 1 + i * 5 + j, "lon": lon, "lat": lat})
            for k, (x, y) in enumerate([(3, 3), (4, 3), (4, 4), (3, 4)] * houses):
                corner = {"lon": lon + x / 1e4, "lat": lat + y / 1e4}
                elements.append({"type": "node", "id": first + k, **corner})
            ring, tags = [first + k % 4 for k in range(5)], {"building": "yes"}
            elements += [{"type": "way", "id": first, "nodes": ring, "tags": tags}] * houses
        for i in range(5):
            for number, nodes in ((1, range(1 + i * 5, 6 + i * 5)), (10, range(1 + i, 26, 5))):
                tags = {"highway": "residential", "name": f"Rue {number + i}"}
                elements.append({"type": "way", "id": number + i, "nodes": [*nodes], "tags": tags})
        return {"elements": elements}

    @cache  # noqa: B019
    def ghsl(self, per_cell):
        west, _, _, north = project_bounds(self.box, "EPSG:4326", MOLLWEIDE)
        return ghsl_tile(round(west, -2) - 4000, round(north, -2) + 4000, per_cell)

    @cache  # noqa: B019
    def overture(self):
        """A row group of 400 small houses in the town, and one of houses far away."""
        rows = []
        for far, i, j in np.ndindex(2, 20, 20):
            west, south = self.box[0] + i * 0.0003 + far, self.box[1] + j * 0.0003
            box = west, south, west + 0.0001, south + 0.0001
            tall = {"height": 12.0 if i == j == 9 else None, "num_floors": None, "class": "house"}
            sides = dict(zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True))
            rows.append({"geometry": shapely.box(*box).wkb, "bbox": sides, **tall})
        return as_parquet([row | {"is_underground": False} for row in rows], row_group_size=400)

    @cache  # noqa: B019
    def pxr4(self):
        """30 mm/h, plus 1 for every 10 degrees east."""
        lon, lat = np.arange(0, 360, 10.0), np.arange(90, -91, -10.0)
        figures = {"a": 30 + lon / 10, "alpha": -0.6, "b": 8, "beta": -0.6}
        grids = {k: (("latitude", "longitude"), v + np.zeros((19, 36))) for k, v in figures.items()}
        world = xarray.Dataset(grids, {"latitude": lat, "longitude": lon})
        return bytes(world.to_netcdf(engine="scipy"))

    @cache  # noqa: B019
    def river(self, years):
        """The rarer the flood, the further east it reaches."""
        shore = self.box[0] + 0.001 * np.log(years / 5)
        depth_m = lambda lon, _: np.where(lon < shore, 1.5, -9999)  # noqa: E731
        return self.raster(depth_m, 1 / 1200, nodata=-9999)

    @cache  # noqa: B019
    def worldcover(self):
        return self.raster(lambda lon, _: np.where(lon > self.box[2], 10, 50), dtype="uint8")

    def serve(self, server, houses=True):
        around = widen(self.box, 9000)
        sides = dict(zip(("xmin", "ymin", "xmax", "ymax"), around, strict=True))
        href = f"{server.url}/release/theme=buildings/type=building/part-0.parquet"
        tile = {"properties": {"id": 7, "name": "N0_E0"}, "geometry": match("", around)["geojson"]}
        replies = {
            "/nominatim/search": [match("Town, Country", self.box)],
            "/overpass/interpreter": self.streets(houses),
            "/glo30/Copernicus_DSM_COG_10": self.glo30(),
            "/gedtm30": self.gedtm(scale=0.1),
            **{f"/{key}?": self.lidar() for key in ("ahn", "england", "france", "3dep")},
            "/worldcover/v200/2021/map/ESA": self.worldcover(),
            "GHS_POP": self.ghsl(40),
            "GHS_BUILT_H_ANBH": self.ghsl(3.5),
            "/overture/catalog.json": {"latest": "2026-01-21.0"},
            "/2026-01-21.0/collections": as_parquet(
                [{"bbox": sides, "assets": {"aws": {"href": href}}}]
            ),
            "/part-0.parquet": self.overture(),
            "/atlas14?": ATLAS14,
            "/pxr4": self.pxr4(),
            "/jrc/tile_extents.geojson": {"features": [tile]},
            **{
                f"/RP{y}/ID7_N0_E0_RP{y}_depth": self.river(y)
                for y in (10, 20, 50, 75, 100, 200, 500)
            },
        }
        for path, reply in replies.items():
            server.on(path, reply)
        return self
