import io
import json
import socket
import zipfile
from dataclasses import replace

import h3
import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine

from gisplan.errors import DownloadError, InputError
from gisplan.progress import listening
from gisplan.sources.downloads import copernicus, ghsl, nominatim, overpass
from gisplan.sources.geometry.crs import project_bounds, widen
from gisplan.sources.ground.dem import read_dem
from gisplan.sources.osm import read_osm
from gisplan.sources.population.read import read_population, take_census
from gisplan.sources.population.shares import outlines

BOX = (43.24, -11.71, 43.26, -11.69)


def match(name="Moroni, Comores", box=BOX, importance=0.6, **fields):
    outline = shapely.geometry.mapping(shapely.box(*box))
    common = {"osm_type": "relation", "osm_id": 7, "category": "boundary", "place_rank": 16}
    return {**common, "display_name": name, "importance": importance, "geojson": outline, **fields}


def town():
    """A grid of streets over BOX, with a house at each crossing."""
    elements = []
    for i in range(9):
        for j in range(9):
            lon, lat, first = BOX[0] + i / 400, BOX[1] + j / 400, 1000 + (i * 9 + j) * 4
            elements.append({"type": "node", "id": 1 + i * 9 + j, "lon": lon, "lat": lat})
            for k, (x, y) in enumerate([(1, 1), (2, 1), (2, 2), (1, 2)]):
                corner = {"lon": lon + x / 1e4, "lat": lat + y / 1e4}
                elements.append({"type": "node", "id": first + k, **corner})
            ring = [first + k % 4 for k in range(5)]
            elements.append(
                {"type": "way", "id": first, "nodes": ring, "tags": {"building": "yes"}}
            )
        for number, nodes in ((1, range(1 + i * 9, 10 + i * 9)), (10, range(1 + i, 82, 9))):
            tags = {"highway": "residential", "name": f"Rue {number + i}"}
            elements.append({"type": "way", "id": number + i, "nodes": list(nodes), "tags": tags})
    return {"elements": elements}


def geotiff(values, crs, transform):
    height, width = values.shape
    with rasterio.MemoryFile() as file:
        with file.open("GTiff", width, height, 1, crs, transform, "float32") as raster:
            raster.write(values, 1)
        return file.read()


def dem_tile(lon, lat, height_m=20.0):
    grid = Affine(1 / 600, 0, lon, 0, -1 / 600, lat + 1)
    return geotiff(height_m + np.mgrid[:600, :600][1] / 100, "EPSG:4326", grid)


def population_tile(west_m, north_m, per_cell=2.0):
    grid = Affine(100, 0, west_m, 0, -100, north_m)
    body = io.BytesIO()
    with zipfile.ZipFile(body, "w") as archive:
        archive.writestr("tile.tif", geotiff(np.full((100, 100), per_cell), ghsl.MOLLWEIDE, grid))
        archive.writestr("about.pdf", "")
    return body.getvalue()


def population_over_box():
    west, _, _, north = project_bounds(BOX, "EPSG:4326", ghsl.MOLLWEIDE)
    return population_tile(round(west, -2) - 4000, round(north, -2) + 4000)


DOWNLOADS = {
    "--boundary": (nominatim, lambda: nominatim.find_place("Moroni"), lambda: [match()]),
    "--osm": (overpass, lambda: overpass.download_osm(BOX), town),
    "--dem": (copernicus, lambda: copernicus.download_dem(BOX), lambda: dem_tile(43, -12)),
    "--population": (ghsl, lambda: ghsl.download_population(BOX), population_over_box),
}
each_service = pytest.mark.parametrize("flag", DOWNLOADS)


@each_service
def test_a_busy_service_is_asked_again_and_its_answer_is_cached(server, flag):
    _, download, good = DOWNLOADS[flag]
    server.on("/", 429, 504, server.cut_off, good())
    assert download() == download()
    assert len(server.requests) == 4
    assert min(server.waits) >= 1
    assert all(headers["User-Agent"].startswith("gisplan/") for _, headers in server.requests)


@each_service
@pytest.mark.parametrize("fault", [429, 504, "cut_off", "stall", b"<html>Please log in</html>"])
def test_a_lasting_fault_names_the_flag_and_caches_nothing(
    server, monkeypatch, tmp_path, flag, fault
):
    module, download, _ = DOWNLOADS[flag]
    if fault == "stall":
        monkeypatch.setattr(module, "SERVICE", replace(module.SERVICE, silence_s=0.05))
    server.on("/", getattr(server, fault) if isinstance(fault, str) else fault)
    with pytest.raises(DownloadError, match=f"after 4 of 4 tries.*{flag} FILE"):
        download()
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


@pytest.mark.parametrize("flag", ["--osm", "--dem"])
def test_a_trickling_reply_ends_at_the_deadline(server, monkeypatch, flag):
    monkeypatch.setenv("GISPLAN_DOWNLOAD_SECONDS", "1")
    server.on("/", server.trickle)
    with pytest.raises(DownloadError, match="more than GISPLAN_DOWNLOAD_SECONDS"):
        DOWNLOADS[flag][1]()


@each_service
def test_a_refusal_is_not_retried(server, flag):
    server.on("/", 403)
    with pytest.raises(DownloadError, match="HTTP 403"):
        DOWNLOADS[flag][1]()
    assert len(server.requests) == 1


def test_retry_after_is_obeyed_unless_it_is_past_the_deadline(server):
    def busy(seconds):
        return lambda handler: handler.send(b"", 429, Retry_After=seconds)

    server.on("/", busy(17), busy(86_400))
    with pytest.raises(DownloadError, match="429"):
        nominatim.find_place("Moroni")
    assert server.waits == [17]


@each_service
def test_the_proxy_is_used(server, monkeypatch, flag):
    _, download, good = DOWNLOADS[flag]
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("http_proxy", server.url)
    server.on("/", good())
    download()
    assert server.requests[0][0].startswith(server.url)  # only a proxy is sent the whole address


def test_refresh_asks_again(server, monkeypatch):
    server.on("/", [match("Old")], [match("New")])
    nominatim.find_place("Moroni")
    monkeypatch.setenv("GISPLAN_REFRESH", "1")
    assert nominatim.find_place("Moroni").name == "New"


def test_an_unknown_place_is_an_error_and_a_shop_is_no_place(server):
    server.on("/search", [match(category="amenity")])
    with pytest.raises(InputError, match=r"no town or district called 'Atlantis & Co'.*--bbox"):
        nominatim.find_place("Atlantis & Co")


def test_namesakes_are_listed_and_a_code_settles_them(server):
    utah = match("Moroni, Utah", (-111.6, 39.5, -111.5, 39.6), 0.55, osm_id=8)
    server.on("/search", [match(), utah])
    server.on("/lookup?osm_ids=R8", [utah])
    with pytest.raises(InputError, match=r"Comores \(R7\); Moroni, Utah \(R8\)"):
        nominatim.find_place("Moroni")
    assert nominatim.find_place("R8").name == "Moroni, Utah"


def test_a_towns_outline_beats_its_point_and_an_obscure_namesake(server):
    point = match("Point", geojson={"type": "Point", "coordinates": [43.25, -11.7]})
    server.on("/", [point, match("Far", (0, 0, 1, 1), 0.2), match("Outline")])
    place = nominatim.find_place("Moroni")
    assert (place.name, place.boundary.bounds) == ("Outline", BOX)


def test_a_town_mapped_as_a_point_gets_a_square_and_says_so(server):
    point = match(geojson={"type": "Point", "coordinates": [43.25, -11.7]}, addresstype="town")
    server.on("/", [point, match("The province", (43, -12, 44, -11), place_rank=8)])
    place = nominatim.find_place("Moroni")
    assert place.notes[0].values["side_km"] == 6
    assert place.boundary.centroid.coords[0] == pytest.approx((43.25, -11.7))


def test_a_timed_out_remark_is_never_a_smaller_town(server):
    server.on("/", {**town(), "remark": "runtime error: Query timed out after 181 seconds."})
    with pytest.raises(DownloadError, match=r"timed out.*--osm FILE"):
        overpass.download_osm(BOX)


def test_a_reply_that_lacks_nodes_is_partial(server):
    server.on("/", {"elements": town()["elements"][1:]})
    with pytest.raises(DownloadError, match="without their nodes"):
        overpass.download_osm(BOX)


def test_tiles_are_joined_without_repeats_and_a_failed_download_resumes(server):
    wide, lookup = (43.15, -11.71, 43.3, -11.68), socket.getaddrinfo
    server.on("/interpreter", town(), 403, town())
    with pytest.raises(DownloadError):
        overpass.download_osm(wide)
    osm = read_osm(overpass.download_osm(wide), wide)
    assert len(server.requests) == 3
    assert "(-11.710000,43.150000,-11.680000,43.225000)" in server.requests[0][0]
    assert (len(osm.buildings), len(osm.streets)) == (81, 144)
    assert socket.getaddrinfo is lookup


def test_a_whole_country_is_refused_before_any_request(server):
    with pytest.raises(InputError, match=r"limit is 2,500.*--osm"):
        overpass.download_osm((43, -13, 45, -11))
    assert server.requests == []


def test_a_missing_tile_is_sea_at_height_zero(server):
    server.on("10_S12_00_E043", dem_tile(43, -12))
    box, shares = (42.99, -11.71, 43.01, -11.69), []
    with listening(lambda _, share: shares.append(share)):
        heights = read_dem(copernicus.download_dem(box), box).values
    assert np.nanmax(heights[:, :20]) == 0
    assert np.nanmin(heights[:, -20:]) >= 20
    assert shares[-1] == 1


def test_a_tile_withheld_at_30_m_comes_at_90_m_and_is_not_sea(server):
    server.on("COG_30_S12_00_E043", dem_tile(43, -12, 900))
    assert read_dem(copernicus.download_dem(BOX), BOX).values.min() >= 900


@pytest.mark.parametrize("flag", ["--dem", "--population"])
def test_no_tile_at_all_is_an_error(flag):
    with pytest.raises(DownloadError, match=f"no tile.*{flag}"):
        DOWNLOADS[flag][1]()


def test_population_is_copied_across_a_tile_edge(server):
    box = (-0.42, 5.60, -0.40, 5.62)
    north_m = round(project_bounds(box, "EPSG:4326", ghsl.MOLLWEIDE)[3], -2) + 4000
    server.on("R9_C18", population_tile(-51_000, north_m))
    server.on("R9_C19", population_tile(-41_000, north_m))
    hexes = h3.geo_to_cells(shapely.box(*box), 9)
    census = take_census(read_population(ghsl.download_population(box)), hexes, widen(box, 500))
    board = shapely.union_all(outlines(list(hexes)))
    inside = shapely.contains(board, shapely.centroid(census.places))
    hectares = sum(h3.cell_area(cell, "km^2") for cell in hexes) * 100
    assert len(server.requests) == 2
    assert census.counts["population"][inside].sum() == pytest.approx(2 * hectares, rel=0.005)


def test_a_name_alone_builds_a_district_and_offline_asks_nothing(server, gisplan):
    server.on("/search", [match()])
    server.on("/interpreter", town())
    server.on("Copernicus", dem_tile(43, -12))
    server.on("GHS_POP", population_over_box())
    assert gisplan("build", "town", "--place", "Moroni", "--offline").code == 2
    assert server.requests == []
    outcome = gisplan("build", "town", "--place", "Moroni", "--json")
    assert outcome.code == 0, outcome.err
    assert "Moroni, Comores" in json.dumps(json.loads(outcome.out))
