from dataclasses import replace

import h3
import numpy as np
import pytest
import shapely
from affine import Affine

from gisplan.errors import DownloadError, InputError
from gisplan.progress import listening
from gisplan.sources.downloads import ghsl
from gisplan.sources.downloads.catalogue import CATALOGUE, fetch
from gisplan.sources.geometry.crs import project_bounds, widen
from gisplan.sources.osm import read_osm
from gisplan.sources.population.read import read_population, take_census
from gisplan.sources.population.shares import outlines
from tests.sources.downloads import world
from tests.sources.downloads.world import World

BOX = (43.24, -11.71, 43.26, -11.69)


AREA, WORLD = shapely.box(*BOX), World(43.25, -11.7)
town = WORLD.streets


def match(name="Moroni, Comores", box=BOX, importance=0.6, **fields):
    return world.match(name, box, importance, **fields)


def dem_tile(lon, lat, height_m=20.0):
    grid = Affine(1 / 600, 0, lon, 0, -1 / 600, lat + 1)
    return world.geotiff(height_m + np.mgrid[:600, :600][1] / 100, "EPSG:4326", grid)


DOWNLOADS = {
    "--boundary": ("nominatim", lambda: fetch("nominatim", "Moroni"), lambda: [match()]),
    "--osm": ("overpass", lambda: fetch("overpass", BOX, AREA), town),
    "--dem": ("glo30", lambda: fetch("glo30", BOX, None).values.sum(), lambda: dem_tile(43, -12)),
    "--population": ("ghs_pop", lambda: fetch("ghs_pop", BOX), lambda: WORLD.ghsl(2)),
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
def test_a_lasting_fault_names_the_flag_and_is_not_cached(server, monkeypatch, flag, fault):
    key, download, _ = DOWNLOADS[flag]
    if fault == "stall":
        monkeypatch.setitem(CATALOGUE, key, replace(CATALOGUE[key], silence_s=0.05))
    server.on("/", getattr(server, fault) if isinstance(fault, str) else fault)
    with pytest.raises(DownloadError, match=f"(after 4 of 4 tries|even on a square).*{flag} FILE"):
        download()
    server.on("/", DOWNLOADS[flag][2]())
    assert download()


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
        fetch("nominatim", "Moroni")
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
    fetch("nominatim", "Moroni")
    monkeypatch.setenv("GISPLAN_REFRESH", "1")
    assert fetch("nominatim", "Moroni").name == "New"


def test_an_unknown_place_is_an_error_and_a_shop_is_no_place(server):
    server.on("/search", [match(category="amenity")])
    with pytest.raises(InputError, match=r"no town or district called 'Atlantis & Co'.*--bbox"):
        fetch("nominatim", "Atlantis & Co")


def test_namesakes_are_listed_and_a_code_settles_them(server):
    utah = match("Moroni, Utah", (-111.6, 39.5, -111.5, 39.6), 0.55, osm_id=8)
    server.on("/search", [match(), utah])
    server.on("/lookup?osm_ids=R8", [utah])
    with pytest.raises(InputError, match=r"Comores \(R7\); Moroni, Utah \(R8\)"):
        fetch("nominatim", "Moroni")
    assert fetch("nominatim", "R8").name == "Moroni, Utah"


def test_a_towns_outline_beats_its_point_and_an_obscure_namesake(server):
    point = match("Point", geojson={"type": "Point", "coordinates": [43.25, -11.7]})
    server.on("/", [point, match("Far", (0, 0, 1, 1), 0.2), match("Outline")])
    place = fetch("nominatim", "Moroni")
    assert (place.name, place.boundary.bounds) == ("Outline", BOX)


def test_a_town_mapped_as_a_point_gets_a_square_and_says_so(server):
    point = match(geojson={"type": "Point", "coordinates": [43.25, -11.7]}, addresstype="town")
    server.on("/", [point, match("The province", (43, -12, 44, -11), place_rank=8)])
    place = fetch("nominatim", "Moroni")
    assert place.notes[0].values["side_km"] == 6
    assert place.boundary.centroid.coords[0] == pytest.approx((43.25, -11.7))


def test_a_timed_out_remark_is_never_a_smaller_town(server):
    server.on("/", {**town(), "remark": "runtime error: Query timed out after 181 seconds."})
    with pytest.raises(DownloadError, match=r"timed out.*--osm FILE"):
        fetch("overpass", BOX, AREA)


def test_a_reply_that_lacks_nodes_is_partial(server):
    server.on("/", {"elements": town()["elements"][1:]})
    with pytest.raises(DownloadError, match="without their nodes"):
        fetch("overpass", BOX, AREA)


def test_tiles_are_joined_without_repeats_and_a_failed_download_resumes(server):
    wide = 43.15, -11.71, 43.3, -11.68
    server.on("/interpreter", town(), 403, town())
    with pytest.raises(DownloadError):
        fetch("overpass", wide, shapely.box(*wide))
    osm = read_osm(fetch("overpass", wide, shapely.box(*wide)), wide)
    assert len(server.requests) == 3
    assert "(-11.710000,43.150000,-11.680000,43.225000)" in server.requests[0][0]
    assert (len(osm.buildings), len(osm.streets)) == (25, 40)


def test_a_square_that_times_out_is_split_and_not_sent_again(server):
    server.on("/", {"elements": [], "remark": "runtime error: Query timed out"}, town())
    assert len(read_osm(fetch("overpass", BOX, AREA)).buildings) == 25
    assert len({query for query, _ in server.requests}) == len(server.requests) == 5


def test_squares_away_from_the_town_are_asked_only_for_water(server):
    server.on("/", town())
    fetch("overpass", (43.0, -11.71, 43.26, -11.69), AREA)
    assert ["highway" in query for query, _ in server.requests] == [False, False, True]
    assert all("coastline" in query for query, _ in server.requests)


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize(
    "other",
    [
        {"category": "landuse", "type": "industrial", "place_rank": 22},
        {"addresstype": "county", "place_rank": 12, "box": (43.2, -11.8, 43.4, -11.6)},
    ],
)
def test_a_towns_point_beats_a_dock_or_a_prefecture(server, other, first):
    place = {"type": "Point", "coordinates": [43.25, -11.7]}
    results = [match("Town", geojson=place, category="place", addresstype="city"), match(**other)]
    server.on("/", results[::-1] if first else results)
    assert fetch("nominatim", "Moroni").name == "Town"


def test_a_missing_tile_is_sea_at_height_zero(server):
    server.on("10_S12_00_E043", dem_tile(43, -12))
    box, shares = (42.99, -11.71, 43.01, -11.69), []
    with listening(lambda _, share: shares.append(share)):
        heights = fetch("glo30", box, None).values
    assert np.nanmax(heights[:, :20]) == 0
    assert np.nanmin(heights[:, -20:]) >= 20
    assert shares[-1] == 1


def test_a_tile_withheld_at_30_m_comes_at_90_m_and_is_not_sea(server):
    server.on("COG_30_S12_00_E043", dem_tile(43, -12, 900))
    assert fetch("glo30", BOX, None).values.min() >= 900


@pytest.mark.parametrize("flag", ["--dem", "--population"])
def test_no_tile_at_all_is_an_error(flag):
    with pytest.raises(DownloadError, match=f"no tile.*{flag}"):
        DOWNLOADS[flag][1]()


def test_population_is_copied_across_a_tile_edge(server):
    box = (-0.42, 5.60, -0.40, 5.62)
    north_m = round(project_bounds(box, "EPSG:4326", ghsl.MOLLWEIDE)[3], -2) + 4000
    server.on("R9_C18", world.ghsl_tile(-51_000, north_m, 2))
    server.on("R9_C19", world.ghsl_tile(-41_000, north_m, 2))
    hexes = h3.geo_to_cells(shapely.box(*box), 9)
    census = take_census(read_population(fetch("ghs_pop", box)), hexes, widen(box, 500))
    board = shapely.union_all(outlines(list(hexes)))
    inside = shapely.area(shapely.intersection(board, census.places)) / shapely.area(census.places)
    hectares = sum(h3.cell_area(cell, "km^2") for cell in hexes) * 100
    assert len(server.requests) == 2
    assert census.counts["population"] @ inside == pytest.approx(2 * hectares, rel=0.005)
