"""All of a Porto Alegre run's pages, against the same turns with one Folium object per feature.

The peer does less: it has no base streets, no index and no debrief, and needs the network.
"""

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import folium
import numpy as np

from benchmarks.measure import PORTO_ALEGRE
from gisplan.export import palette
from gisplan.export.flood.pages import write_run_pages
from gisplan.export.flood.run import Run
from gisplan.games.flood.debrief import make_debrief
from gisplan.games.flood.episode import play
from gisplan.games.flood.players import make_player
from gisplan.games.flood.state import State
from gisplan.language.catalogue import catalogue
from gisplan.water.depths.by_turn import water_class
from gisplan.workflows.building.build import build_district
from gisplan.workflows.building.request import BuildRequest
from gisplan.workflows.games.exercise import make_exercise, open_setting
from gisplan.workflows.scenario import Scenario, StormRequest
from gisplan.workflows.storms import obtain_flood

TARGET_RATIO = 5
INDEX_LIMIT_MB, TURN_LIMIT_MB = 6, 2.5


def main() -> None:
    with TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "ours"), Path(scratch, "peer")
        run = _porto_alegre(Path(scratch, "poa.gpkg"))
        our_s = _seconds(lambda: write_run_pages(ours, run, catalogue("en")))
        their_s = _seconds(lambda: _write_peer_pages(theirs, run))
        index_mb = (ours / "index.html").stat().st_size / 1e6
        turn_mb = max(page.stat().st_size for page in (ours / "turns").iterdir()) / 1e6
    turns = len(run.episode.states)
    print(f"gisplan, the index and {turns} turn maps: {our_s:.2f} s")
    print(f"One Folium object per feature, {turns} turn maps: {their_s:.1f} s")
    print(f"{their_s / our_s:.0f} times faster (target: {TARGET_RATIO})")
    print(f"index.html: {index_mb:.2f} MB (limit: {INDEX_LIMIT_MB})")
    print(f"Largest turn map: {turn_mb:.2f} MB (limit: {TURN_LIMIT_MB})")


def _seconds(job: Callable[[], None]) -> float:
    started = time.process_time()
    job()
    return time.process_time() - started


def _porto_alegre(path: Path) -> Run:
    town = PORTO_ALEGRE
    files = {"osm": town / "streets.osm.pbf", "population": town / "population.csv"}
    build_district(BuildRequest(str(path), dem=[town / "elevation.tif"], offline=True, **files))
    setting = open_setting(path, Scenario())
    flood = obtain_flood(setting.district, StormRequest("70mm/2h"), setting.rules)
    exercise = make_exercise(setting, flood, seed=0)
    episode = play(exercise.world, make_player("oracle", exercise.world))
    return Run(setting.district, flood, exercise.depths, episode, make_debrief(episode), [])


def _write_peer_pages(folder: Path, run: Run) -> None:
    folder.mkdir()
    for state in run.episode.states:
        _peer_map(run, state).save(folder / f"turn_{state.turn:02}.html")


def _peer_map(run: Run, state: State) -> folium.Map:
    district, board = run.district, run.episode.board
    centres = district.hexes[["lat", "lon"]].to_numpy().tolist()
    chart = folium.Map(centres[len(centres) // 2], prefer_canvas=True)
    levels = run.episode.hazard.hex_class[state.turn]
    for outline, label, level in zip(district.hexes.geometry, board.labels, levels, strict=True):
        corners = [(lat, lon) for lon, lat in outline.exterior.coords]
        folium.Polygon(corners, tooltip=label, fill_color=palette.WATER[level]).add_to(chart)
    for (a, b), level in zip(board.links.ends, board.links.road_class, strict=True):
        folium.PolyLine([centres[a], centres[b]], color=palette.ROAD[level]).add_to(chart)
    levels = water_class(run.depths.street_m[state.turn], board.rules)
    for row in np.flatnonzero(levels):
        line = [(lat, lon) for lon, lat in district.streets.geometry[row].coords]
        folium.PolyLine(line, color=palette.FLOODED_STREET[levels[row]]).add_to(chart)
    for place in [*board.shelters.hex, *(unit.hex for unit in state.units)]:
        folium.CircleMarker(centres[place]).add_to(chart)
    return chart


if __name__ == "__main__":
    main()
