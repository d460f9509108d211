"""One episode with its storms already solved, beside Landlab's time for one storm."""

import time

from benchmarks.peer import landlab_seconds
from gisplan.games.flood.board.world import World
from gisplan.games.flood.board.zones import make_zones
from gisplan.games.flood.episode import play
from gisplan.games.flood.players import PLAYERS, make_player
from gisplan.water.storms.design import design_storm
from gisplan.workflows.games.exercise import open_setting, storm_hazard
from gisplan.workflows.scenario import Scenario

EPISODES = 20
LEAST_RATIO = 200


def episode_seconds() -> dict[str, float]:
    """Each player's mean time on the sample's 5-year storm, with cards and nothing remembered."""
    setting = open_setting("sample", Scenario())
    periods = setting.rules.bulletin.return_periods_y
    storms = (design_storm(setting.district, setting.rules, years) for years in periods)
    library = [storm_hazard(setting, storm) for storm in storms]
    zones = make_zones(library[-1], library)

    def seconds(name: str, episodes: int) -> float:
        started = time.process_time()
        for seed in range(episodes):
            world = World(setting.board, library[-1], seed, zones)
            assert play(world, make_player(name, world, library)).score.present
        return (time.process_time() - started) / episodes

    seconds("forecast", 1)  # compiles the kernels
    return {name: seconds(name, EPISODES) for name in PLAYERS}


def main() -> None:
    timings, peer_s = episode_seconds(), landlab_seconds()
    print(f"Landlab, one storm: {peer_s:.1f} s")
    for name, seconds in timings.items():
        verdict = "met" if peer_s / seconds > LEAST_RATIO else "MISSED"
        print(
            f"{name:9} {1000 * seconds:5.0f} ms, {1 / seconds:4.1f} episodes a second, "
            f"1/{peer_s / seconds:.0f} of Landlab (target 1/{LEAST_RATIO}: {verdict})"
        )


if __name__ == "__main__":
    main()
