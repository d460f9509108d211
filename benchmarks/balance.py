"""The sample and the game's behaviour, design beside measured.

python -m benchmarks.balance [--seeds 100] [--rules FILE] [--district sample]
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gisplan.arrays import BoolArray, FloatArray
from gisplan.district.resolve import resolve
from gisplan.games.flood.board.counters import BLOCKING, NEVER
from gisplan.games.flood.board.hazard import BoardFlood, first_turn
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.world import World
from gisplan.games.flood.board.zones import make_zones
from gisplan.games.flood.episode import Episode, play
from gisplan.games.flood.knowledge import Knowledge
from gisplan.games.flood.players import PLAYERS, make_player
from gisplan.games.flood.players.investor import best_shelter_site
from gisplan.games.flood.players.moves import ranked
from gisplan.games.flood.score import Score, unsaved_by_hex
from gisplan.rules.works import Work
from gisplan.water.depths.by_turn import read_depths, water_class
from gisplan.water.simulate import flood_district
from gisplan.water.storms.design import design_storm
from gisplan.workflows.districts import open_district
from gisplan.workflows.games.exercise import Setting, open_setting, storm_hazard
from gisplan.workflows.scenario import Scenario

LINKS = {4: 39, 3: 206, 2: 311, 1: 2127, 0: 870}
NO_UPPER_FLOOR = {3: 48_100, 14: 78_200, 8: 122_900, 18: 104_200}
CANDIDATES = 3  # places tried for each kind of work


class Row(NamedTuple):
    what: str
    design: str
    measured: str
    met: bool | None = None  # None: shown for information


def near(what: str, design: float, measured: float, share: float) -> Row:
    tolerance = f" ± {share:.0%}" if share else ""
    met = abs(measured - design) <= share * design
    return Row(what, f"{design:,}{tolerance}", f"{measured:,}", bool(met))


def opening(setting: Setting, **changes: Any) -> Setting:
    return replace(setting, opening=replace(setting.opening, **changes))


def hazard_of(setting: Setting, years: float) -> BoardFlood:
    return storm_hazard(setting, design_storm(setting.district, setting.rules, years))


def mean(scores: Sequence[Score], term: str) -> float:
    return float(np.mean([getattr(score, term) for score in scores]))


class Bench:
    """The worst design storm at 14:00, with full staff and no cards, over many seeds."""

    def __init__(self, district: str, rules: str | None, seeds: int) -> None:
        setting = open_setting(district, Scenario(cards=False, rules=rules))
        self.unresolved = open_district(district)
        self.setting, self.board, self.seeds = setting, setting.board, range(seeds)
        self.periods = setting.rules.bulletin.return_periods_y
        self.library = [hazard_of(setting, years) for years in self.periods]
        self.worst = self.library[-1]
        self.scores = {name: self.run(name) for name in PLAYERS}

    def episodes(
        self, name: str, world: World, from_turn: int = 1, seeds: range | None = None
    ) -> Iterator[Episode]:
        player = make_player(name, world, self.library)

        def late(known: Knowledge) -> Sequence[str]:
            return player(known) if known.turn >= from_turn else []

        return (play(replace(world, seed=seed), late) for seed in seeds or self.seeds)

    def run(self, name: str, from_turn: int = 1, world: World | None = None) -> list[Score]:
        world = world or self.world(self.board)
        return [episode.score for episode in self.episodes(name, world, from_turn)]

    def world(self, board: Board, rung: int = -1) -> World:
        """The same storm and people, on a board whose opening differs in nothing else."""
        return World(board, self.library[rung], 0, make_zones(self.library[rung], self.library))

    def built(self, work: Work, rung: int = -1) -> World:
        setting = self.setting
        district = resolve(self.unresolved, setting.rules, (work,))
        setting = replace(setting, district=district, works=(work,))
        hazard = hazard_of(setting, self.periods[rung])
        return World(setting.board, hazard, 0, make_zones(hazard, [hazard]))


def board_rows(bench: Bench) -> Iterator[Row]:
    board = bench.board
    yield near("Hexes", 1232, board.hexes, 0)
    yield near("Shared edges", 3553, len(board.links.ends), 0)
    yield near("Active hexes", 968, int(bench.setting.district.hexes["active"].sum()), 0.03)
    for road_class, design in LINKS.items():
        count = int((board.links.road_class == road_class).sum())
        yield near(f"Links of class {road_class}", design, count, 0.15)
    for hour, design in NO_UPPER_FLOOR.items():
        at_hour = opening(bench.setting, start_min=60 * hour).board
        yield near(
            f"No upper floor at {hour:02}:00", design, int(at_hour.no_upper_floor.sum()), 0.05
        )
    night = opening(bench.setting, start_min=180).board
    share = 1 - night.no_upper_floor.sum() / night.present.sum()
    yield Row("Can go upstairs at 03:00", "89% ± 1", f"{share:.1%}", abs(share - 0.89) <= 0.01)


def growth_rows(bench: Bench) -> Iterator[Row]:
    people = [int(hazard.threatened.sum()) for hazard in bench.library]
    rising = all(np.diff(people) > 0) and people[0] < 0.05 * people[-1]
    listed = " / ".join(f"{count:,}" for count in people)
    yield Row("1. Threatened at 1, 2, 3, 5 years", "next to none, then rising", listed, rising)
    bound = mean(bench.scores["oracle"], "bound")
    yield Row("1. Bound at 5 years", "about 50,000", f"{bound:,.0f}", 35_000 <= bound <= 70_000)
    worst = bench.worst
    share = (worst.share_reached(140) - worst.share_reached(100)) @ worst.threatened / people[-1]
    yield Row("Threatened who are reached in turns 11 to 14", "most", f"{share:.0%}", share > 0.5)


def timing_rows(bench: Bench) -> Iterator[Row]:
    first = max(mean(bench.scores["oracle"], "saved"), 1)
    late = {turn: bench.run("oracle", turn) for turn in (6, 8)}
    shares = {turn: mean(scores, "saved") / first for turn, scores in late.items()}
    yield Row("2. Saved from turn 6, over turn 1", "most", f"{shares[6]:.0%}", shares[6] > 0.5)
    yield Row(
        "2. Saved from turn 8, over turn 1", "under half", f"{shares[8]:.0%}", shares[8] < 0.5
    )
    well = mean(bench.scores["oracle"], "total")
    for what, scores in (("everywhere", bench.scores["blanket"]), ("when certain", late[8])):
        total = mean(scores, "total")
        yield Row(f"3. Score, alerting {what}", f"under {well:,.0f}", f"{total:,.0f}", total < well)


def structure_rows(bench: Bench) -> Iterator[Row]:
    """Each structure against the ground round it; then its link against one with a plain road."""
    setting, links = bench.setting, bench.board.links
    district, rules = setting.district, setting.rules
    storm = design_storm(district, rules, bench.periods[-1])
    flood = flood_district(district, storm, rules, keep_rasters=False, cached=True)
    water = rules.water.model_copy(update={"underpass_factor": 1.0, "bridge_factor": 1.0})
    real = read_depths(district, flood, rules)
    plain = read_depths(district, flood, rules.model_copy(update={"water": water}))

    def lead(first_m: FloatArray, last_m: FloatArray, which: BoolArray) -> tuple[str, bool]:
        depths_m = first_m[:, which], last_m[:, which]
        first, last = (first_turn(water_class(depth_m, rules) >= BLOCKING) for depth_m in depths_m)
        gaps, alone = (last - first)[last != NEVER], int(((first != NEVER) & (last == NEVER)).sum())
        median = f"{np.median(gaps):g} turns apart in {len(gaps)}" if len(gaps) else "none"
        well = alone + (gaps >= 2).sum() > (gaps < 2).sum()
        return f"both close: {median}; only the first: {alone}", bool(well)

    under, over = ((district.streets["structure"] == s).to_numpy() for s in ("underpass", "bridge"))
    design = "2 turns or more apart"
    yield Row(
        "4. Underpasses, then their ground", design, *lead(real.street_m, plain.street_m, under)
    )
    yield Row("4. The ground, then its bridge", design, *lead(plain.street_m, real.street_m, over))
    measured, _ = lead(real.link_m, plain.link_m, links.underpass)
    yield Row("4. Links by an underpass, then by a road", "", measured)
    measured, _ = lead(plain.link_m, real.link_m, links.bridge)
    yield Row("4. Links by a road, then by a bridge", "", measured)


def works_rows(bench: Bench) -> Iterator[Row]:
    """The best of a few places for each kind of work, chosen on other seeds than are measured."""
    trial = range(len(bench.seeds), len(bench.seeds) + 3)
    world = bench.world(bench.board)
    unsaved = np.mean(
        [unsaved_by_hex(e.world, e.states[-1]) for e in bench.episodes("oracle", world, 1, trial)],
        axis=0,
    )

    def left_in_trial(built: World) -> float:
        return mean([e.score for e in bench.episodes("oracle", built, 1, trial)], "left_behind")

    before, gains = mean(bench.scores["oracle"], "left_behind"), {}
    for kind, places in candidate_places(bench, unsaved + 1e-3 * bench.worst.threatened):
        worlds = [bench.built(Work(kind=kind, place=place)) for place in places]
        if kind == "drains":
            yield from (drain_row(bench, places, rung) for rung in range(1, len(bench.periods)))
        if worlds:
            scores = bench.run("oracle", world=min(worlds, key=left_in_trial))
            gains[kind] = before - mean(scores, "left_behind")
    listed = ", ".join(f"{kind} {gain:,.0f}" for kind, gain in gains.items())
    best = max(gains, key=lambda kind: gains[kind])
    yield Row(f"5. Fewer unsaved, of {before:,.0f}", "most by a shelter", listed, best == "shelter")


def candidate_places(bench: Bench, unsaved: np.ndarray) -> Iterator[tuple[str, list[str]]]:
    board, by_quarter = bench.board, np.bincount(bench.board.quarter, unsaved).astype(float)
    sites, left = [], unsaved.copy()
    for _ in range(CANDIDATES):
        offer = best_shelter_site(board, bench.worst, left)
        sites.append(offer.work.place)
        left[offer.reach] = 0
    nearby = (board.discs(19) @ unsaved)[board.underpasses]
    yield "shelter", sites
    yield "drains", [board.quarter_names[q] for q in ranked(by_quarter)[:CANDIDATES]]
    yield "underpass", [board.labels[board.underpasses[n]] for n in ranked(nearby)[:CANDIDATES]]
    yield (
        "sirens",
        [board.quarter_names[q] for q in ranked(by_quarter * ~board.sirens)[:CANDIDATES]],
    )
    yield "station", [board.labels[int(unsaved.argmax())]]


def drain_row(bench: Bench, quarters: list[str], rung: int) -> Row:
    """The mean delay of each quarter's links that are still cut. Only the worst storm is judged."""
    board, delays, spared = bench.board, [], 0
    before = first_turn(bench.library[rung].walk_class >= BLOCKING)
    for name in quarters:
        inside = (board.quarter[board.links.ends] == board.quarter_names.index(name)).all(axis=1)
        hazard = bench.built(Work(kind="drains", place=name), rung).hazard
        after, cut = first_turn(hazard.walk_class >= BLOCKING), inside & (before != NEVER)
        delays += (after - before)[cut & (after != NEVER)].tolist()
        spared += int((cut & (after == NEVER)).sum())
    delay = float(np.mean(delays)) if delays else 0.0
    what = f"5. Drains delay a quarter's cuts, {bench.periods[rung]:g} years"
    measured = f"{delay:.1f} turns on {len(delays)} links; {spared} more stay open"
    if rung < len(bench.periods) - 1:
        return Row(what, "", measured)
    return Row(what, "1 or 2 turns", measured, 1 <= delay <= 2)


def credibility_rows(bench: Bench) -> Iterator[Row]:
    def delay(credibility: int | None) -> float:
        board, waits = opening(bench.setting, credibility=credibility).board, []
        for episode in bench.episodes("blanket", bench.world(board, 0)):
            final = episode.states[-1]
            moved = final.set_off_turn != NEVER
            turns = (final.set_off_turn - final.ordered_turn)[moved]
            waits.append(np.average(turns, weights=board.no_upper_floor[moved]))
        return float(np.mean(waits))

    extra = delay(0) - delay(None)
    yield Row("6. Turns lost to false alarms", "about 2", f"{extra:.1f}", 1.5 <= extra <= 2.5)


def ranking_rows(bench: Bench) -> Iterator[Row]:
    with_cards = bench.world(opening(bench.setting, cards=True).board)
    dealt = {name: bench.run(name, world=with_cards) for name in PLAYERS}
    for label, scores in (("no cards", bench.scores), ("with cards", dealt)):
        total = {name: mean(scores[name], "total") for name in PLAYERS}
        for name in reversed(PLAYERS):
            terms = (mean(scores[name], term) for term in ("total", "saved", "needless", "victims"))
            measured = "{:,.0f} (saved {:,.0f}, needless {:,.0f}, victims {:.0f})".format(*terms)
            yield Row(f"Score of {name}, {label}", "", measured)
        rest = max(total[name] for name in ("reactive", "blanket", "none"))
        order = " > ".join(sorted(total, key=lambda name: -total[name]))
        met = total["oracle"] > total["forecast"] > rest
        yield Row(f"Ranking, {label}", "oracle > forecast > the rest", order, met)
        share = total["oracle"] / max(mean(scores["oracle"], "bound"), 1)
        yield Row(f"Oracle over the bound, {label}", "75% or more", f"{share:.0%}", share >= 0.75)
        share = (total["forecast"] - total["none"]) / max(total["oracle"] - total["none"], 1)
        what = f"Forecast's gain over the oracle's, {label}"
        yield Row(what, "70% or more", f"{share:.0%}", share >= 0.7)


PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "board": board_rows,
    "growth": growth_rows,
    "timing": timing_rows,
    "structures": structure_rows,
    "works": works_rows,
    "credibility": credibility_rows,
    "ranking": ranking_rows,
}


def main(args: Sequence[str] | None = ()) -> None:
    parser = argparse.ArgumentParser(description="The game's balance, design beside measured.")
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--rules")
    parser.add_argument("--district", default="sample")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args(args)
    bench = Bench(options.district, options.rules, options.seeds)
    print(f"| Over {options.seeds} seeds | Target | Measured | |\n|---|---|---|---|")
    for part in options.only:
        for row in PARTS[part](bench):
            verdict = "" if row.met is None else "met" if row.met else "**missed**"
            print(f"| {row.what} | {row.design} | {row.measured} | {verdict} |", flush=True)


if __name__ == "__main__":
    main(None)
