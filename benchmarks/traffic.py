"""gisplan's cars beside SUMO's, on the same streets, routes and departures.

It needs `sumo` and `netconvert` on the path (Debian's package `sumo`). SUMO's drivers get the
rules' gap and length, and no dawdling; all else, junctions included, is as SUMO has it. Times are
processor seconds of the simulation alone, without `netconvert` or the loading of the streets.
"""

import resource
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import numpy as np
from geopandas import GeoDataFrame
from shapely import LineString

from benchmarks.peer import DATA
from gisplan.arrays import FloatArray, IntArray
from gisplan.district.assemble import assemble
from gisplan.evacuation.response import Response
from gisplan.evacuation.roads import Roads, Routes
from gisplan.evacuation.traffic import drive
from gisplan.evacuation.water import StreetWater
from gisplan.rules.ruleset import Rules
from gisplan.sources.geometry.crs import METRES_PER_DEGREE
from gisplan.workflows.building.inputs import gather
from gisplan.workflows.building.request import BuildRequest

RULES = Rules()


@dataclass(frozen=True)
class Case:
    name: str
    streets: GeoDataFrame
    roads: Roads
    routes: Routes
    route: IntArray
    start_min: FloatArray


def leaving(name: str, streets: GeoDataFrame, homes: IntArray, goals: IntArray) -> Case:
    """A car from each of those nodes to the nearest goal, leaving as households do."""
    roads = Roads.of(streets, RULES.planning)
    nearest = roads.driving(roads.drive_min()).towards(goals)
    nodes, route = np.unique(homes[nearest.next_link[homes] >= 0], return_inverse=True)
    shares = np.random.default_rng(1).random(len(route))
    start_min = Response.at(RULES).delay_min(RULES, np.zeros(1, bool), shares)
    routes = Routes.of([nearest.path(node) for node in nodes])
    return Case(name, streets, roads, routes, route, start_min)


def bottleneck(cars: int) -> Case:
    """Two streets join a two-lane road, which narrows to a slow bridge of one lane."""
    places = np.array([(0, 400), (0, -400), (600, 0), (1600, 0), (1900, 0), (2900, 0)])
    u, v = [0, 1, 2, 3, 4], [2, 2, 3, 4, 5]
    columns = {"u": u, "v": v, "lanes": [1, 1, 2, 1, 1], "speed_kmh": [50, 50, 50, 30, 50]}
    columns["length_m"] = np.hypot(*(places[u] - places[v]).T)
    lines = [LineString(places[[a, b]] / METRES_PER_DEGREE) for a, b in zip(u, v, strict=True)]
    same = {"oneway": 1, "width_m": 6, "road_class": 2, "walk": True, "drive": True}
    streets = GeoDataFrame(columns | same, geometry=lines)
    return leaving(f"Bottleneck, {cars:,} cars", streets, np.arange(cars) % 2, np.array([5]))


def moroni() -> list[Case]:
    """Households drive to the nearest of a few junctions on the main roads at the town's edge."""
    folder = DATA / "moroni"
    request = BuildRequest(
        "moroni", bbox="43.225,-11.745,43.285,-11.665", osm=folder / "comoros.osm.pbf",
        dem=[folder / "S12E043.SRTMGL1.hgt.zip"], population=folder / "com_ppp_2020_UNadj.tif",
        offline=True,
    )  # fmt: skip
    streets = assemble(gather(request, "moroni"), RULES).streets
    roads = Roads.of(streets, RULES.planning)
    main = np.unique(roads.kerb[streets.loc[streets["road_class"] >= 2, "u"]].clip(0))
    x, y = roads.xy_m[main].T
    exits = main[[y.argmax(), y.argmin(), x.argmax()]]
    weight = streets["people"].to_numpy() / streets["people"].sum()
    cases = []
    for cars in (3000,):
        homes = roads.kerb[np.random.default_rng(cars).choice(streets["u"], cars, p=weight)]
        cases.append(leaving(f"Moroni, {cars:,} cars", streets, homes[homes >= 0], exits))
    return cases


def ours(case: Case) -> tuple[FloatArray, float]:
    water, seconds = StreetWater.dry(len(case.roads.length_m), RULES), []
    for _ in range(3):
        started = time.process_time()
        traffic = drive(case.roads, case.routes, case.route, case.start_min, water, RULES)
        seconds.append(time.process_time() - started)
    return traffic.arrive_min, float(np.median(seconds))


def sumo(case: Case, folder: Path) -> tuple[FloatArray, float]:
    _write_inputs(case, folder)
    quiet = "--xml-validation=never", "--no-warnings"
    files = "-n", "nodes.xml", "-e", "edges.xml", "-x", "connections.xml", "-o", "net.xml"
    _seconds(folder, "netconvert", *quiet, *files)
    command = "sumo", *quiet, "--no-step-log", "-n", "net.xml"
    loading = _seconds(folder, *command, "--end=1")
    seconds = _seconds(folder, *command, "-r", "routes.xml", "--tripinfo-output=trips.xml")
    trips = ElementTree.parse(folder / "trips.xml").getroot()
    return np.array([float(trip.attrib["arrival"]) / 60 for trip in trips]), seconds - loading


def _write_inputs(case: Case, folder: Path) -> None:
    roads, figures = case.roads, RULES.evacuation
    links = np.flatnonzero(roads.by_road & (roads.tail != roads.head))
    xy = roads.xy_m - roads.xy_m[roads.tail[0]]
    scale = METRES_PER_DEGREE * np.array([np.cos(np.radians(roads.lon_lat[roads.tail[0], 1])), 1])

    def shape(link: int) -> str:
        points = np.array(case.streets.geometry.iloc[link // 2].coords)[:: -1 if link % 2 else 1]
        points = (points - roads.lon_lat[roads.tail[0]]) * scale
        return " ".join(f"{x:.2f},{y:.2f}" for x, y in points)

    steps = np.column_stack([case.routes.link[:-1], case.routes.link[1:]])
    turns = np.unique(steps[np.diff(case.routes.owner) == 0], axis=0)
    connections = [f'<connection from="{a}" to="{b}"/>' for a, b in turns]
    nodes = [
        f'<node id="{n}" x="{xy[n, 0]:.2f}" y="{xy[n, 1]:.2f}"/>'
        for n in np.union1d(roads.tail[links], roads.head[links])
    ]
    edges = [
        f'<edge id="{k}" from="{roads.tail[k]}" to="{roads.head[k]}" '
        f'numLanes="{roads.lanes[k // 2]:.0f}" speed="{roads.speed_kmh[k // 2] / 3.6:.2f}" '
        f'length="{max(roads.length_m[k // 2], 0.1):.2f}" shape="{shape(k)}"/>'
        for k in links.tolist()
    ]
    cars = [
        f'<vType id="car" tau="{figures.gap_s}" length="{figures.queued_car_m - 2.5}" '
        'minGap="2.5" sigma="0" speedDev="0"/>'
    ]
    for car in np.argsort(case.start_min):
        way = " ".join(map(str, case.routes.links_of(case.route[car])))
        cars.append(
            f'<vehicle id="{car}" type="car" depart="{case.start_min[car] * 60:.0f}" '
            f'departLane="best" departSpeed="max"><route edges="{way}"/></vehicle>'
        )
    files = {"nodes": nodes, "edges": edges, "connections": connections, "routes": cars}
    for tag, rows in files.items():
        (folder / f"{tag}.xml").write_text("\n".join([f"<{tag}>", *rows, f"</{tag}>"]))


def _seconds(folder: Path, *command: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before


def compare(case: Case) -> None:
    with TemporaryDirectory() as folder:
        (our_min, our_s), (their_min, their_s) = ours(case), sumo(case, Path(folder))
    assert len(their_min) == len(our_min), "SUMO lost cars"
    left, our_90, their_90 = (np.quantile(m, 0.9) for m in (case.start_min, our_min, their_min))
    print(
        f"{case.name}: 90 % set out by {left:.0f} min, and are out by {our_90:.0f} "
        f"(SUMO {their_90:.0f}, {our_90 / their_90 - 1:+.0%}); "
        f"{our_s:.3f} s (SUMO {their_s:.1f} s, 1/{their_s / our_s:.0f})",
        flush=True,
    )


def main() -> None:
    for case in (bottleneck(1500), *moroni()):
        compare(case)


if __name__ == "__main__":
    main()
