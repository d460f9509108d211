import json

import numpy as np
import pytest
import shapely
from affine import Affine
from geopandas import GeoSeries

from gisplan.district.edits.rebuild import read_earlier
from gisplan.district.store import load_district
from gisplan.district.terrain.conditioning import make_terrain
from gisplan.errors import DownloadError, InputError
from gisplan.language.catalogue import catalogue
from gisplan.sources.downloads import elevation
from gisplan.sources.downloads.catalogue import CATALOGUE, fetch
from gisplan.sources.downloads.elevation import bare_earth
from gisplan.sources.downloads.transfer import Service
from gisplan.sources.geometry.crs import widen
from gisplan.sources.grids.rasters import Raster
from gisplan.workflows.building.inputs import gather
from gisplan.workflows.building.open_data import Record, land_to_download
from gisplan.workflows.building.request import BuildRequest
from tests.sources.downloads.world import OUTSIDE_ATLAS14, ROOFS_M, World, geotiff, match
from tests.towns import flags, write_town

MORONI, HOUSTON, STRASBOURG = (43.25, -11.7), (-95.37, 29.76), (7.79, 48.57)
LIDAR = {"3dep": HOUSTON, "france": STRASBOURG, "england": (-1.1, 53.9), "ahn": (5.5, 52.3)}
ERROR_PAGE = b"<ServiceExceptionReport>Try later</ServiceExceptionReport>"


@pytest.fixture(autouse=True)
def _coarser_lidar(monkeypatch):
    monkeypatch.setattr(elevation, "FINEST_CELL_M", 5)  # a sixth of the cells


def ground(world, only=None):
    return bare_earth(widen(world.box, 400), world.box, None, only)


def middle_m(dem):
    return dem.values[tuple(np.array(dem.values.shape) // 2)]


def build(gisplan, *options):
    outcome = gisplan("build", "town.gpkg", "--place", "Town", "--json", *options)
    assert outcome.code == 0, outcome.err
    return json.loads(outcome.out), load_district("town.gpkg")


@pytest.mark.parametrize("key", LIDAR)
def test_each_country_gives_its_lidar(server, key):
    found = ground(World(*LIDAR[key]).serve(server))
    assert (found.shares, found.dem.source_cell_m) == ({key: 1}, 5)
    assert middle_m(found.dem) == pytest.approx(45, abs=0.1)
    assert not server.asked("/gedtm30")


@pytest.mark.parametrize(
    "stored", [{"scale": 0.1}, {"times": 10, "dtype": "int32"}, {"times": 10}], ids=str
)
def test_gedtm_is_in_metres_however_it_is_stored(server, stored):
    world = World(*MORONI).serve(server)
    server.on("/gedtm30", world.gedtm(**stored))
    assert middle_m(ground(world).dem) == pytest.approx(45, abs=0.5)
    assert all("Range" in headers for _, headers in server.asked("/gedtm30", "GET"))


@pytest.mark.parametrize("fault", [503, 403, ERROR_PAGE, "datum", "empty", "zeros"])
def test_bad_lidar_never_becomes_terrain(server, fault):
    world = World(*HOUSTON).serve(server)
    made = {"datum": world.lidar(plus=-27), "empty": world.lidar(0), "zeros": world.lidar(0, gap=0)}
    server.on("/3dep?", made.get(fault, fault))
    found = ground(world)
    assert [*found.shares] == ["gedtm30"]
    assert "USGS 3DEP" in catalogue("en")(found.remarks[0])
    with pytest.raises(DownloadError, match="--dem FILE"):
        ground(world, only="3dep")


@pytest.mark.parametrize("fault", [503, 404, ERROR_PAGE, "datum", "cut"])
def test_without_gedtm_the_surface_model_is_used_and_named(server, fault):
    world = World(*MORONI).serve(server)
    made = {"datum": world.gedtm(plus=31), "cut": world.gedtm()[:600]}
    server.on("/gedtm30", made.get(fault, fault))
    found = ground(world)
    assert (found.shares, found.remarks[0].key) == ({"glo30": 1}, "open.failed")
    assert middle_m(found.dem) == pytest.approx(45 + ROOFS_M, abs=0.5)


def test_a_mirror_of_glo30_or_its_name_asks_no_other_elevation(server, monkeypatch):
    world = World(*HOUSTON).serve(server)
    assert ground(world, only="glo30").shares == {"glo30": 1}
    assert len(server.requests) == 1
    monkeypatch.setattr(Service, "mirrored", property(lambda s: s.variable == "GISPLAN_DEM_URL"))
    assert ground(world).shares == {"glo30": 1}
    assert len(server.requests) == 1


@pytest.mark.parametrize("fault", [429, 404, ERROR_PAGE])
@pytest.mark.parametrize(
    ("what", "path"),
    [
        ("land_cover", "/worldcover/v200/2021/map/ESA"),
        ("heights", "GHS_BUILT_H_ANBH"),
        ("buildings", "/overture/catalog.json"),
        ("buildings", "/part-0.parquet"),
        ("idf", "/pxr4"),
        ("rivers", "/jrc/tile_extents.geojson"),
        ("rivers", "/RP50/ID7_N0_E0_RP50_depth"),
    ],
)
def test_a_source_that_fails_is_named_with_what_stands_in(server, what, path, fault):
    world, record = World(*MORONI).serve(server), Record(False, {})
    server.on(path, fault)
    assert record.best(what, world.box) is None
    origin = record.origins[what].values
    assert origin["used"].key == f"origin.no_{what}"
    assert origin["fault"].key == "open.failed" or (what, fault) == ("land_cover", 404)
    assert len(record.credits) == 1


@pytest.mark.parametrize("reply", [OUTSIDE_ATLAS14, 503])
def test_where_atlas_14_has_nothing_the_global_curve_is_used(server, reply):
    world, record = World(*HOUSTON).serve(server), Record(False, {})
    server.on("/atlas14?", reply)
    depths_mm = {row[:2]: row[2] for row in record.best("idf", world.box)}
    assert depths_mm[100, 60] == pytest.approx(56 + 8 * 6.048, abs=0.1)  # worked by hand
    assert "NOAA Atlas 14" in catalogue("en")(record.origins["idf"])


def test_a_lidar_town_guesses_nothing_and_carries_every_credit(server, gisplan, tmp_path):
    World(*HOUSTON).serve(server)
    summary, town = build(gisplan)
    assert town.terrain.fine
    assert town.terrain.raw_m.size <= 420_000
    assert (100, 60, 124) in town.idf
    assert town.catchments["trees_share"].max() > 0.9
    assert not {"district.levels_guessed", "open.failed"} & {n.key for n in town.assumptions}
    page = (tmp_path / "town.html").read_text()
    for key in ("3dep", "glo30", "worldcover", "ghs_built_h", "atlas14", "jrc"):
        assert CATALOGUE[key].credit in page
        assert key == "glo30" or CATALOGUE[key].name in str(summary["origins"])


def test_a_tropical_town_gets_its_houses_its_curve_and_its_river(server, gisplan, tmp_path):
    World(*MORONI).serve(server, houses=False)
    summary, town = build(gisplan)
    assert "GEDTM30" in summary["origins"]["dem"]
    assert "400 more from Overture" in summary["origins"]["buildings"]
    assert "PXR-4" in summary["origins"]["idf"]
    houses = town.homes[town.homes["floors_mapped"]]
    assert houses["floors"].value_counts().to_dict() == {1: len(houses) - 1, 4: 1}
    assert summary["people"]["no_upper_floor"] > 0.8 * houses["population"].sum()
    assert town.rivers["depth_10y_m"].sum() < town.rivers["depth_500y_m"].sum()
    river = "--depth=town.gpkg::layer=rivers::depth=depth_100y_m"
    assert gisplan("assess", "town.gpkg", river, "--workers=1", "--out=a").code == 0
    assessed = json.loads((tmp_path / "a/summary.json").read_text())
    for flood in assessed["river"]:
        wet = town.homes.geometry.x < MORONI[0] - 0.003 + 0.001 * np.log(flood["years"] / 5)
        expected = town.homes["population"][wet].sum()
        assert flood["flooded"] == pytest.approx(expected, abs=0.12 * summary["people"]["board"])
    assert assessed["river"][0]["flooded"] < assessed["river"][-1]["flooded"] / 2
    assert "the river's 100-year flood puts" in assessed["findings"][-1]
    assert list((tmp_path / "a/papers").glob("*.html"))
    assert gisplan("compare", "a", "a", "--out=c").code == 0
    page = next((tmp_path / "c").glob("*.html")).read_text()
    assert all(credit in page for credit in town.credits)


def test_a_town_across_a_border_has_no_step_and_keeps_the_curve_given(server, gisplan, tmp_path):
    world = World(*STRASBOURG).serve(server)
    server.on("/france?", world.lidar(east_of=world.lon, plus=1.5))
    (tmp_path / "idf.csv").write_text("return_period_y,duration_min,depth_mm\n10,60,77\n10,120,99")
    summary, town = build(gisplan, "--idf=idf.csv")
    assert "IGN LiDAR HD for 5" in summary["origins"]["dem"]
    assert "GEDTM30 for" in summary["origins"]["dem"]
    slope = np.abs(np.diff(town.terrain.raw_m[20:-20, 20:-20])) / town.terrain.cell_m
    assert slope.max() < 0.02  # the ground itself rises by 1.4 %
    assert not town.terrain.fine

    earlier = read_earlier(tmp_path / "town.gpkg")
    again = gather(BuildRequest("town", place="Town", dem=["GLO-30"]), "town", earlier)
    assert again.idf == ((10, 60, 77), (10, 120, 99))
    assert "kept" in catalogue("en")(again.origins["idf"])
    assert catalogue("en")(again.origins["dem"]).endswith("GLO-30")


def test_where_3dep_has_only_coarse_heights_they_are_not_taken_for_lidar(server):
    world = World(*HOUSTON).serve(server)
    lidar, filled = world.lidar(east_of=world.lon), world.lidar()
    server.on("/3dep?", lambda handler: (lidar if "LowPS" in handler.path else filled)(handler))
    assert ground(world).shares == pytest.approx({"3dep": 0.5, "gedtm30": 0.5}, abs=0.05)


def test_offline_asks_nothing(server, gisplan, tmp_path):
    given = flags(write_town(tmp_path, rings=1))
    assert gisplan("build", "town", *given).code == 0
    assert "needs the network" in gisplan("build", "town", *given, "--idf=pxr4").err
    assert "needs the network" in gisplan("build", "t", "--place", "Moroni", "--offline").err
    assert server.requests == []


def test_a_large_area_is_measured_by_its_land_before_any_elevation(server, gisplan):
    box, record = (106.3, -5.9, 106.9, -5.1), Record(False, {})
    codes = np.where(np.mgrid[:300, :300][0] > 280, 50, 80)
    grid = Affine(0.01, 0, 105, 0, -0.01, -3)
    server.on("S06E105", geotiff(codes, "EPSG:4326", grid, "uint8"))
    assert land_to_download(shapely.box(*box), record).bounds[3] == pytest.approx(-5.81, abs=0.01)

    regions = {"asia": (90, -10, 120, 10), "java": widen(box, 50_000), "bali": (114, -9, 116, -8)}
    listed = [
        {"geometry": match("", sides)["geojson"], "properties": {"urls": {"pbf": f"{name}.pbf"}}}
        for name, sides in regions.items()
    ]
    server.on("/index-v1.json", {"features": listed})
    server.on("S03E105", geotiff(codes * 0 + 50, "EPSG:4326", Affine(0.01, 0, 105, 0, -0.01, 0)))
    with pytest.raises(InputError, match=r"km2 of land.*Download asia.pbf .* --osm FILE"):
        land_to_download(shapely.box(106, -2, 106.6, -1.2), record)
    assert land_to_download(shapely.box(106, -2, 106.6, -1.2), record, limited=False).area > 0.4
    assert fetch("geofabrik", shapely.box(*box)) == "java.pbf"
    assert (
        "km2 of land" in gisplan("build", "big", "--bbox=106,-2,106.6,-1.2", "--resolution=7").err
    )
    assert not server.asked("/glo30")


def test_a_sunken_street_keeps_its_own_height_in_a_wider_cell():
    heights = np.full((200, 200), 50, np.float32)
    heights[100:103] = 48.5
    dem = Raster(heights, Affine(2, 0, 500_000, 0, -2, 5_200_000), "EPSG:32631", 2)
    street = GeoSeries(
        [shapely.LineString([(500_000, 5_199_797), (500_400, 5_199_797)])], crs=32631
    )
    terrain, _ = make_terrain(dem, street.to_crs(4326)[0].envelope, streets=street, cell_m=20)
    assert terrain.ground_m[9:12, 10].tolist() == [50, 48.5, 50]
