"""What an analyst would write: road crossings and mean elevation per hex, and nothing else.

python plain_build.py ROADS.osm DEM.tif HEXES.csv
"""

import sys

import geopandas as gpd
import h3
import numpy as np
import osmnx as ox
import pandas as pd
import rasterio
from rasterio.features import rasterize
from shapely import LineString
from shapely.geometry import shape


def main(roads_file: str, dem_file: str, hexes_file: str) -> None:
    cells = pd.read_csv(hexes_file)["id"].tolist()
    outlines = [shape(h3.cells_to_geo([cell])) for cell in cells]
    hexes = gpd.GeoDataFrame({"h3": cells}, geometry=outlines, crs=4326)

    known = set(cells)
    pairs = [(a, b) for a in cells for b in h3.grid_ring(a, 1) if b in known and a < b]
    sides = [h3.directed_edge_to_boundary(h3.cells_to_directed_edge(*pair)) for pair in pairs]
    lines = [LineString([corner[::-1] for corner in side]) for side in sides]
    edges = gpd.GeoDataFrame(pairs, columns=["a", "b"], geometry=lines, crs=4326)
    roads = ox.graph_to_gdfs(ox.graph_from_xml(roads_file, retain_all=True), nodes=False)
    crossed = edges.sjoin(roads[["geometry"]].reset_index(drop=True)).index.unique()

    with rasterio.open(dem_file) as dem:
        numbered = zip(hexes.to_crs(dem.crs).geometry, range(1, len(hexes) + 1), strict=True)
        zones = rasterize(numbered, dem.shape, transform=dem.transform).ravel()
        means = pd.Series(dem.read(1).ravel().astype(np.float32)).groupby(zones).mean()
    hexes["elevation"] = means.reindex(hexes.index + 1).to_numpy()

    hexes.to_file("plain.gpkg", layer="hexes")
    edges.loc[crossed].to_file("plain.gpkg", layer="links")


if __name__ == "__main__":
    main(*sys.argv[1:])
