"""Small boards with water written by hand, on which answers can be worked out on paper.

A board of one row is a street of hexes 0101, 0201, 0301, ...: hex n and hex n + 1 share link n.
"""

from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from geopandas import GeoDataFrame, points_from_xy

from gisplan.district.model import District
from gisplan.games.flood.board.counters import CardKind
from gisplan.games.flood.board.hazard import make_hazard
from gisplan.games.flood.board.layout import make_board
from gisplan.games.flood.board.opening import Opening
from gisplan.games.flood.board.paths import without_route
from gisplan.games.flood.board.world import World
from gisplan.games.flood.board.zones import make_zones
from gisplan.games.flood.episode import play
from gisplan.games.log import Entry, parse_log
from gisplan.impact.count import Impact
from gisplan.language.message import message
from gisplan.rules.ruleset import Rules
from gisplan.water.flood import Depths
from gisplan.water.storms.storm import Storm

# With these, no roll can fail, and everybody is at home at any hour.
SURE = {
    "alert": {"siren": 2, "cell": 2, "radio": 2, "preparation": 2},
    "night": {"roll_modifier": 0},
    "presence": {"weekday": {"hours": [0], "work": [0], "school": [0], "road": [0]}},
    "sites": {"reference_population": 1},
}
DAY, NIGHT = Opening(cards=False), Opening(3 * 60, cards=False)


def rules_with(*bases, **changes):
    """The exercise ruleset, with those tables' keys changed."""
    content = Rules().model_dump()
    for tables in (*bases, changes):
        for name, value in tables.items():
            content[name] = content[name] | value if isinstance(value, dict) else value
    return Rules.model_validate(content)


@cache
def edges(columns, rows):
    """Pairs of touching hexes, numbered column by column, with odd columns set higher."""
    pairs = []
    for column in range(columns):
        for row in range(rows):
            beside = (row, row + 1) if column % 2 else (row - 1, row)
            others = [(column, row + 1), *((column + 1, other) for other in beside)]
            pairs += [
                (column * rows + row, c * rows + r)
                for c, r in others
                if c < columns and 0 <= r < rows
            ]
    return sorted(pairs)


def make_district(
    columns=8, rows=1, *, people=1000, share=0.1, shelters=((0, 1800),), sites=(), road=3,
    quarters=None, exits=(), resolution=9, fabric="old_town", **columns_of_hexes,
):  # fmt: skip
    """`shelters` are (hex, places) and `sites` (kind, hex). Units start on hex 0 by default."""
    count, pairs = columns * rows, np.array(edges(columns, rows)).reshape(-1, 2)
    labels = [f"{n // rows + 1:02}{n % rows + 1:02}" for n in range(count)]
    hexes = pd.DataFrame({"label": labels, "h3": [f"89{n:013x}" for n in range(count)]}).assign(
        quarter=quarters or "Town", fabric=fabric, population=people, must_leave_share=share,
        jobs=0.0, school_places=0.0, active=True, exit=np.isin(np.arange(count), exits),
        lon=np.arange(count) // rows * 0.003, lat=np.arange(count) % rows * 0.003,
    ).assign(**columns_of_hexes)  # fmt: skip
    links = pd.DataFrame({"a": pairs[:, 0], "b": pairs[:, 1]}).assign(
        link_class=road, structure="road", length_m=300.0, name="High Street"
    )
    links = links.assign(walk=links["link_class"] > 0, drive=links["link_class"] > 0)
    bases = [(kind, 0) for kind in ("police", "depot") if kind not in dict(sites)]
    listed = [("shelter", f"School {n}", *shelter) for n, shelter in enumerate(shelters, 1)]
    listed += [(kind, kind, row, np.nan) for kind, row in (*sites, *bases)]
    streets = pd.DataFrame({"road_class": [1, 2, 3, 4], "width_m": 6.0, "hex": 0, "name": ""})
    homes = GeoDataFrame(
        hexes[["population", "jobs", "school_places", "must_leave_share"]].assign(
            hex=np.arange(count), street=0, uncounted=0.0, routed=False
        ),
        geometry=points_from_xy(hexes["lon"], hexes["lat"]),
    )
    return District(
        "paper", resolution, hexes, links, streets.assign(structure="road"), homes,
        pd.DataFrame(listed, columns=["kind", "name", "hex", "capacity"]),
        None, None, (), int(hexes["population"].sum()), {}, (), (), True, "paper",
    )  # fmt: skip


def rising(size, turns, spells):
    """Depths by turn from {place: (depth_m, first turn[, last turn])}, or lists of such spells."""
    depth_m = np.zeros((turns + 1, size), np.float32)
    for place, given in (spells or {}).items():
        for depth, first, *last in given if isinstance(given, list) else [given]:
            depth_m[first : last[0] + 1 if last else None, place] = depth
    return depth_m


def paper_hazard(board, storm, depths):
    """Each home has its hex's water: flooded from 50 cm, and cut off when the links are."""
    hexes, floods = board.town.hex, (depths.site_m >= 0.5).any(axis=0)
    passable = np.isfinite(board.links.walk_steps) & ~(depths.link_m >= np.float32(0.3))
    stuck = np.array([without_route(board, links, floods) for links in passable])
    if floods.all():
        stuck[:] = False
    wet_min, cut_min = (
        np.where(when.any(axis=0), when.argmax(axis=0) * board.rules.clock.turn_min, np.inf)[hexes]
        for when in (depths.hex_m >= 0.5, stuck)
    )
    wet, peak_m = np.isfinite(wet_min), depths.hex_m.max(axis=0)[hexes]
    cut = np.isfinite(cut_min) & ~wet
    unknown, sites_m = np.isnan(peak_m) & ~cut, depths.site_m.max(axis=0)
    impact = Impact(
        flooded=wet, cut_off=cut, unknown=unknown, no_refuge=wet & False, peak_m=peak_m,
        flooded_min=wet_min, cut_off_min=cut_min, site_peak_m=sites_m, site_flooded=floods,
    )  # fmt: skip
    return make_hazard(board, storm, depths, impact)


def make_flood(board, *, links=None, hexes=None, sites=None, turns=24, years=5.0, rain_mm=1.0):
    link_m = rising(len(board.links.ends), turns, links)
    site_m = rising(len(board.shelters.hex), turns, sites)
    rain = np.full((turns + 1, board.hexes), rain_mm, np.float32)
    rain[0] = 0
    depths = Depths(None, link_m, link_m, rising(board.hexes, turns, hexes), site_m)
    return paper_hazard(
        board, Storm(message("storm"), 10.0 * np.arange(len(rain)), rain, years), depths
    )


def make_world(district=None, *, rules=None, sure=True, opening=DAY, seed=0, works=(), **water):
    """The board has the reference fleet, whatever its population."""
    district = district or make_district()
    if not isinstance(rules, Rules):
        rules = rules_with(SURE if sure else {}, rules or {})
    board = replace(make_board(district, rules, opening, works), fleet_share=1.0)
    return World(board, make_flood(board, **water), seed)


@dataclass
class Played:
    """An episode, with shorthands for what tests ask of it."""

    episode: object

    def __getitem__(self, turn):
        return self.episode.states[turn]

    @property
    def score(self):
        return self.episode.score

    @property
    def refusals(self):
        return [e.refusal.key.rsplit(".", 1)[1] for e in self.episode.log if e.refusal]

    def first(self, happened):
        return next((state.turn for state in self.episode.states if happened(state)), None)

    def arrival(self, row):
        """The turn at which the hex's last walkers get in, or None."""
        counts = [s.people.sheltered[row] + s.people.out_of_area[row] for s in self.episode.states]
        return counts.index(counts[-1]) if counts[-1] else None

    def unit(self, turn, name):
        return next(unit for unit in self[turn].units if unit.name == name)


def run(world, orders=""):
    """Play orders that are separated by semicolons."""
    return Played(play(world, log=parse_log(orders.replace(";", "\n"), "orders")))


def valley(years=5.0, *, seed=0, opening=None, rules=None):
    """An 8 x 6 town whose eastern columns flood from the east, the more so in a rarer storm."""
    district = make_district(
        8, 6, people=900, share=0.3, shelters=((2, 1800), (9, 900), (16, 1800), (39, 600)),
        sites=(("station", 40), ("station", 27), ("police", 14), ("depot", 21)), exits=(0, 5),
        road=[1 + n % 3 for n in range(len(edges(8, 6)))],
        quarters=[("North", "South")[n % 6 // 3] + ("-West", "-East")[n // 24] for n in range(48)],
    )  # fmt: skip
    world = make_world(
        district, sure=False, opening=opening or Opening(), seed=seed, rules=rules or VALLEY_RULES
    )
    hazard, periods = valley_flood(world.board, years), world.rules.bulletin.return_periods_y
    library = valley_library(world.board) if years in periods else [hazard]
    return replace(world, hazard=hazard, mapped_zones=make_zones(hazard, library))


VALLEY_RULES = {"presence": SURE["presence"]}


def valley_flood(board, years):
    turn, column = np.arange(25)[:, None], np.arange(48) // 6
    swell = np.clip((turn - 8) / 7, 0, 1) * np.clip((30 - turn) / 12, 0, 1)
    hex_m = (swell * np.clip(column - 7 + 0.75 * years, 0, None) * 0.3).astype(np.float32)
    link_m = hex_m[:, board.links.ends].max(axis=2)
    depths = Depths(None, link_m, link_m, hex_m, hex_m[:, board.shelters.hex])
    return paper_hazard(
        board, Storm(message("storm"), 10.0 * np.arange(25), np.ones((25, 48)), years), depths
    )


def valley_library(board):
    return [valley_flood(board, years) for years in board.rules.bulletin.return_periods_y]


def comparable(value):
    """Everything in a value, as something that can be compared. The board is public."""
    if is_dataclass(value):
        names = [field.name for field in fields(value) if field.name != "board"]
        return {name: comparable(getattr(value, name)) for name in names}
    if isinstance(value, tuple | list):
        return [comparable(part) for part in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


def random_log(seed, cards=True):
    """A few orders of every kind each turn. Most are legal."""
    rng, labels = np.random.default_rng(seed), valley().board.labels

    def order():
        a, b = (labels[row] for row in rng.choice(edges(8, 6)))
        patrol, truck = rng.integers(1, 11), f"P{rng.integers(1, 7)}"
        common = [
            f"evacuate {a} brush 7", f"evacuate only {a} {b}", f"move {patrol} {a}",
            f"evacuate zone {a}",
            f"evacuate only {a} to S{rng.integers(1, 5)} people {rng.integers(1, 400)}",
            f"pump {truck} {a} {b}", f"footbridge {truck} {a} {b}", f"clear {truck} {a} {b}",
            f"corridor {patrol} {a} {rng.choice(labels)}", f"supply B1 {a}", "obey",
            f"facilitator card {rng.choice(list(CardKind))}" if cards else "refuse",
        ]  # fmt: skip
        return str(rng.choice([f"stay {a}", f"convoy {a}"] if rng.random() < 0.06 else common))

    return [Entry(turn, order()) for turn in range(1, 25) for _ in range(rng.integers(5))]
