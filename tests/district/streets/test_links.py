import h3
import networkx as nx
import numpy as np
import osmium
import pytest
import shapely
from geopandas import GeoDataFrame
from hypothesis import given
from hypothesis import strategies as st

from gisplan.district.hexes.grid import HexGrid
from gisplan.district.streets.segments import cut_streets
from gisplan.rules.land import Land
from tests.towns import BARRIER_Y, CENTRE, MAIN_X, hex_at, lon_lat, make_town, shared_town

GRID = HexGrid(sorted(h3.grid_disk(CENTRE, 3)))
CORNERS = [tuple(xy) for xy in shapely.get_coordinates(GRID.polygons[GRID.rows[CENTRE]])]
POINTS = st.sampled_from(CORNERS) | st.tuples(*[st.integers(-700, 700)] * 2).map(
    lambda xy: lon_lat(*xy)
)


def graph_of(links, mode):
    return nx.Graph(links.loc[links[mode], ["a", "b"]].to_numpy().tolist())


def north_of_the_barrier(town):
    main = town.streets[town.streets["main_walk"]]
    return main.bounds["miny"].groupby(main["hex"]).min() > lon_lat(0, BARRIER_Y)[1]


@given(st.lists(POINTS, min_size=2, max_size=5, unique=True))
def test_a_cut_street_is_a_chain_of_segments_that_each_lie_in_one_hex(points):
    line = shapely.LineString(points)
    way = {"osm_id": 1, "name": "", "highway": "path", "structure": "road", "u": 10, "v": 11}
    way |= {"tunnel": False, "walk": True, "drive": False, "width_m": np.nan, "lanes": np.nan}
    way |= {"ford": False, "culvert": False, "oneway": 0, "speed_kmh": np.nan}
    streets = cut_streets(GeoDataFrame([way], geometry=[line]), GRID, GRID, Land())
    shapes = streets.geometry.to_numpy()
    assert shapely.length(shapes).sum() == pytest.approx(line.length)
    assert streets["u"].tolist()[1:] == streets["v"].tolist()[:-1]
    assert shapely.covers(shapely.buffer(GRID.polygons[streets["hex"]], 1e-7), shapes).all()


def test_every_shared_edge_has_one_row_and_a_grid_links_them_all():
    links = shared_town().links
    assert len(links) == 90
    assert (links["a"] < links["b"]).all()
    assert links["walk"].all()
    assert set(links.loc[links["link_class"] == 3, "name"]) == {"Main Avenue"}


def test_a_river_without_a_bridge_is_never_crossed():
    town = shared_town(barrier="river", crossing=False)
    north, open_links = north_of_the_barrier(town), town.links[town.links["link_class"] > 0]
    assert (north[open_links["a"]].to_numpy() == north[open_links["b"]].to_numpy()).all()
    assert nx.number_connected_components(graph_of(town.links, "walk")) == 2


@pytest.mark.parametrize(("barrier", "structure"), [("river", "bridge"), ("railway", "underpass")])
def test_the_only_crossing_gives_its_structure_to_the_links_that_need_it(barrier, structure):
    town = shared_town(barrier=barrier)
    links = town.links
    assert set(links["structure"]) == {"road", structure}
    assert nx.is_connected(graph_of(links, "walk"))
    crossing = h3.latlng_to_cell(*lon_lat(MAIN_X, BARRIER_Y)[::-1], 9)
    for cell in links.loc[links["structure"] == structure, "h3_a"]:
        assert h3.grid_distance(cell, crossing) <= 1


def test_a_footbridge_links_walkers_and_a_motorway_bridge_links_vehicles():
    span = [(MAIN_X, 40), (MAIN_X, 160)]
    for highway, served, barred in (("footway", "walk", "drive"), ("motorway", "drive", "walk")):
        way = {"highway": highway, "bridge": "yes"}, span
        links = make_town(barrier="river", crossing=False, ways=[way]).links
        assert nx.is_connected(graph_of(links, served))
        assert not nx.is_connected(graph_of(links, barred))


def test_a_viaduct_that_touches_no_street_links_nothing():
    viaduct = {"highway": "primary", "bridge": "yes"}, [(7, -900), (7, 900)]
    town = make_town(barrier="river", crossing=False, ways=[viaduct])
    assert not nx.is_connected(graph_of(town.links, "drive"))


def test_hexes_along_two_parallel_roads_pick_the_same_one():
    def wiggling(y, phase):
        bends = [(x, y + 9 * (x // 10 % 2) * (x // 350 % 2 == phase)) for x in range(-900, 901, 10)]
        return {"highway": "secondary"}, [(-950, 0), *bends, (950, 0)]

    town = make_town(grid=False, ways=[wiggling(-25, 0), wiggling(15, 1)])
    assert nx.has_path(graph_of(town.links, "walk"), hex_at(town, -900, 0), hex_at(town, 900, 0))


def test_exits_are_rim_hexes_where_a_road_runs_on_and_not_where_it_ends():
    through = {"highway": "residential"}, [(0, 0), (2500, 0)]
    dead_end = {"highway": "residential"}, [(0, 0), (-1300, 0)]
    town = make_town(grid=False, ways=[through, dead_end])
    exits = town.hexes[town.hexes["exit"]]
    assert len(exits) == 1
    assert exits["lon"].item() > lon_lat(600, 0)[0]


def test_porto_alegre_keeps_every_hex_and_resident(porto_alegre):
    hexes = porto_alegre.hexes
    assert (len(hexes), hexes["population"].sum()) == (1227, 812_935)
    assert porto_alegre.source_population == 812_935
    assert hexes["population"][hexes["active"]].sum() >= 0.98 * 812_935


def test_in_porto_alegre_a_mapped_street_crosses_the_edge_of_every_link(porto_alegre, data):
    """Read straight from the OSM file, with none of our own street code."""
    lines = []
    for way in osmium.FileProcessor(data / "porto-alegre" / "streets.osm.pbf").with_locations():
        if way.is_way() and "highway" in way.tags:
            points = [(node.lon, node.lat) for node in way.nodes if node.location.valid()]
            lines += [shapely.LineString(points)] if len(points) > 1 else []
    links = porto_alegre.links.query("link_class > 0")
    directed = map(h3.cells_to_directed_edge, links["h3_a"], links["h3_b"])
    edges = [shapely.LineString(np.fliplr(h3.directed_edge_to_boundary(e))) for e in directed]
    crossed = shapely.STRtree(lines).query(edges, predicate="intersects")[0]
    assert len(set(crossed)) == len(links) > 2700


@pytest.mark.parametrize("mode", ["walk", "drive"])
def test_in_porto_alegre_a_link_is_a_crossing_joined_to_both_main_networks(porto_alegre, mode):
    """Checked pair by pair with NetworkX, on a tenth of the edges."""
    cells, streets = porto_alegre.hexes["h3"], porto_alegre.streets.query(f"{mode} and hex >= 0")
    inside = {cell: [] for cell in cells}
    for hex_row, *street in streets[["hex", "u", "v", f"main_{mode}"]].to_numpy().tolist():
        inside[cells[hex_row]].append(street)
    for link in porto_alegre.links[::10].itertuples():
        pair = link.h3_a, link.h3_b
        four = set(h3.grid_disk(pair[0], 1)) & set(h3.grid_disk(pair[1], 1))
        graph = nx.Graph([(u, v) for cell in four for u, v, _ in inside.get(cell, [])])
        mains = [{u for u, _, main in inside[cell] if main} for cell in pair]
        nodes = [{node for u, v, _ in inside[cell] for node in (u, v)} for cell in pair]
        needed = (*mains, nodes[0] & nodes[1])
        joined = any(all(part & some for some in needed) for part in nx.connected_components(graph))
        assert getattr(link, mode) == joined
