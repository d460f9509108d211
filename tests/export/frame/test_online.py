import pyogrio
import shapely
from geopandas import GeoDataFrame

from gisplan.district.resolve import resolve
from gisplan.export.checking.page import write_checking_map
from gisplan.language.catalogue import catalogue
from gisplan.rules.ruleset import Rules
from tests.towns import lon_lat, shared_town

OPEN_TO_ALL = {"Access-Control-Allow-Origin": "*"}
PIXEL_AT = """([lon, lat]) => {
  const { map } = window.gisplanView;
  const zoom = Math.round(map.getZoom());
  const { x, y } = map.project([lat, lon], zoom);
  const layer = Object.values(map._layers).find((each) => each._tiles);
  const tile = layer?._tiles[`${x >> 8}:${y >> 8}:${zoom}`];
  return tile?.loaded && [...tile.el.getContext("2d").getImageData(x % 256, y % 256, 1, 1).data];
}"""


def test_the_online_map_is_drawn_at_street_zoom_from_tiles_alone(page, tmp_path):
    lake = shapely.box(*lon_lat(-100, -100), *lon_lat(0, 100))
    road = shapely.LineString([lon_lat(60, -150), lon_lat(90, 150)])
    for name, shape in {"water": lake, "transportation": road, "transportation_name": road}.items():
        layer = GeoDataFrame({"name": ["Quai Léon"], "rank": [1.5]}, geometry=[shape], crs=4326)
        zooms = {"MINZOOM": 14, "MAXZOOM": 14, "COMPRESS": "NO"}
        pyogrio.write_dataframe(layer, tmp_path / name, name, "MVT", dataset_options=zooms)

    def answer(route):
        if not (at := route.request.url.partition("/planet")[2]):
            return route.fulfill(json={"tiles": [f"{route.request.url}/{{z}}/{{x}}/{{y}}.pbf"]})
        layers = b"".join(file.read_bytes() for file in tmp_path.glob(f"*{at}"))
        return route.fulfill(body=layers, headers=OPEN_TO_ALL)

    page.route("https://tiles.openfreemap.org/**", answer)
    write_checking_map(tmp_path / "town.html", resolve(shared_town(), Rules()), catalogue("en"))
    page.goto((tmp_path / "town.html").as_uri())
    page.wait_for_function("window.gisplanView")
    page.evaluate(
        "([x, y]) => { gisplanView.map.setView([y, x], 18, {animate: false}) }", lon_lat(0, 0)
    )
    page.get_by_label("Online map").first.evaluate("box => box.click()")
    wet, dry = (page.wait_for_function(PIXEL_AT, arg=lon_lat(x, 0)).json_value() for x in (-9, 9))
    assert wet[2] - wet[0] > 20 > dry[2] - dry[0]  # blue, and not
    assert "OpenFreeMap" in page.inner_text(".leaflet-control-attribution")
