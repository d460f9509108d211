"""The storms to try. A trial is a few numbers, from which any machine makes the same flood."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from gisplan.arrays import FloatArray
from gisplan.district.model import District
from gisplan.rules.planning import Planning
from gisplan.rules.ruleset import Rules
from gisplan.water.setup.runoff import hex_surface
from gisplan.water.storms.idf import idf_depth_mm

PEAK_SHARES = 0.3, 0.7
LIGHTER_SHARES = 0.25, 0.5, 0.75
FREQUENT_SHARES = *LIGHTER_SHARES, 0.9
LONGEST_MIN = 180, 240, 360, 480, 720, 1080, 1440  # from which a town's longest storm is taken


class Purpose(IntEnum):
    """Each purpose draws from its own stream, so a check never meets a storm used to choose."""

    CHOOSE = 0
    CHECK = 1


@dataclass(frozen=True)
class Shape:
    """A design storm. None leaves a figure as the ruleset has it."""

    return_period_y: float
    duration_min: float | None = None
    heading_deg: float | None = None
    offset_share: float | None = None
    peak_share: float | None = None


@dataclass(frozen=True)
class Trial:
    """One storm to solve, with the errors and the response drawn for it.

    `storm` is a design storm, or the number of one of the user's own.
    """

    storm: Shape | int
    terrain_seed: int | None = None  # None: the terrain as it is
    rain_share: float = 1.0
    drains_share: float = 1.0
    per_year: float | None = None  # how many storms a year this one stands for
    water_share: float = 1.0  # of the rivers' flow, and of the depth that a level or a map brings
    purpose: Purpose | None = None  # None for a storm in which no evacuation is simulated
    obedience: float = 0.5  # these two place the people's response in the rules' range
    haste: float = 0.5

    @property
    def as_given(self) -> bool:
        """Whether its water is the storm's own, with no input made wrong or scaled."""
        shares = self.rain_share, self.drains_share, self.water_share
        return self.terrain_seed is None and shares == (1, 1, 1)


@dataclass(frozen=True)
class Family:
    """Design storms between two return periods, or else `own` storms that the user brought."""

    return_periods_y: tuple[float, float] | None
    own: int = 0
    own_periods_y: tuple[float, ...] = ()  # the return period of each of those, if it is known
    durations_min: tuple[float, float] = 60, 180

    @property
    def spans_periods(self) -> bool:
        return self.return_periods_y is not None and len(set(self.return_periods_y)) > 1


def durations_min(district: District, rules: Rules) -> tuple[float, float]:
    """The shortest and the longest design storm. Each storm holds every shorter burst too.

    The longest lasts twice as long as the water takes to gather, and until the heaviest rain has
    eased to what the drains can take. Behind a dike water only adds up, so there it lasts a day.
    """
    ensemble, minutes = rules.planning.ensemble, np.array(LONGEST_MIN, float)
    if ensemble.longest_min:
        return ensemble.shortest_min, ensemble.longest_min
    terrain, surface = district.terrain, hex_surface(district, rules)
    land_km2 = (~terrain.open_water & ~np.isnan(terrain.bed_m)).sum() * terrain.cell_m**2 / 1e6
    # Pilgrim and McDermott's time of concentration; upstream, a lag is 0.6 of it (USDA TR-55).
    gathers_min = max([60 * 0.76 * land_km2**0.38, *district.catchments["lag_min"] / 0.6])
    people = district.hexes["population"].to_numpy(float) + 1e-9
    depths_mm = [
        idf_depth_mm(district.idf, rules, ensemble.longest_return_y, minutes + more_min)
        for more_min in (0, 60)
    ]
    eased = depths_mm[1] - depths_mm[0] <= np.average(surface.drains_mm_h, weights=people)
    diked = district.defences["kind"].isin(("dike", "wall", "pump")).any()
    enough = minutes[eased & (minutes >= 2 * gathers_min) & (not diked)]
    return ensemble.shortest_min, max(float(enough.min(initial=minutes[-1])), ensemble.shortest_min)


def draw(family: Family, rules: Planning, count: int, seed: int, purpose: Purpose) -> list[Trial]:
    """Storms, each with its own response of the people, unless the terrain is as it is."""
    responses = _evenly(np.random.default_rng([seed, purpose, 1]), count, 2).tolist()
    return [
        replace(trial, purpose=purpose)
        if trial.terrain_seed is None
        else replace(trial, purpose=purpose, obedience=obedience, haste=haste)
        for trial, (obedience, haste) in zip(
            _storms(family, rules, count, seed, purpose), responses, strict=True
        )
    ]


def _evenly(rng: np.random.Generator, count: int, figures: int) -> FloatArray:
    """A Latin hypercube. SciPy's would add half a second to the start of every worker."""
    bands = rng.permuted(np.tile(np.arange(count), (figures, 1)), axis=1).T
    return np.asarray((bands + rng.random(bands.shape)) / count)


def _storms(
    family: Family, rules: Planning, count: int, seed: int, purpose: Purpose
) -> list[Trial]:
    """Spread evenly over size, duration, track and peak, each on its own terrain error."""
    rng = np.random.default_rng([seed, purpose])
    terrain_seeds = rng.integers(2**62, size=count).tolist()
    if family.return_periods_y is None:
        if family.own_periods_y:  # a curve of loss against chance is drawn on one terrain
            terrain_seeds = [terrain_seeds[index // family.own] for index in range(count)]
        if purpose == Purpose.CHOOSE:
            # Each is first run on the terrain as it is, as `gisplan run` would have it.
            terrain_seeds[: family.own] = [None] * min(family.own, count)
        own_rates = _own_rates(family, count)
        return [
            Trial(index % family.own, terrain, per_year=own_rates[index % family.own])
            for index, terrain in enumerate(terrain_seeds)
        ]
    points = _evenly(rng, count, 5)
    points = points[np.argsort(points[:, 0])]
    shapes = [_shape(point.tolist(), family, rules) for point in points]
    rates = yearly_rates(*family.return_periods_y, count)
    if purpose == Purpose.CHOOSE and not family.spans_periods:
        # The user named this storm, so it too is first run as `gisplan run` would have it.
        shapes[0], terrain_seeds[0] = Shape(family.return_periods_y[0]), None
    return [
        Trial(shape, terrain, per_year=rate)
        for shape, terrain, rate in zip(shapes, terrain_seeds, rates, strict=True)
    ]


def _own_rates(family: Family, count: int) -> list[float] | list[None]:
    """Such that what first happens in the flood of 10 years has a chance of 10 % a year."""
    if not family.own_periods_y:
        return [None] * family.own
    exceeded = -np.log1p(-(1 / np.array(family.own_periods_y)).clip(max=1 - 1e-9))
    return [float(rate) * family.own / count for rate in -np.diff(exceeded, append=0)]


def yearly_rates(shortest_y: float, longest_y: float, count: int) -> list[float] | list[None]:
    """Storms a year in each band of return periods; the last band takes all rarer storms too.

    >>> [round(rate, 3) for rate in yearly_rates(1, 100, 2)]
    [0.9, 0.1]
    """
    if shortest_y == longest_y:
        return [None] * count
    exceeded = 1 / np.geomspace(shortest_y, longest_y, count + 1)[:-1]
    return [float(rate) for rate in -np.diff(exceeded, append=0)]


def typical(family: Family) -> Trial:
    """One middling storm on the terrain as it is."""
    if family.return_periods_y is None:
        return Trial(0)
    return Trial(Shape(float(np.sqrt(np.prod(family.return_periods_y)))))


def lighter(family: Family, rain: bool, river_or_sea: bool) -> list[Trial]:
    """Shares of the lightest storm, to find the rain or the level at which trouble starts."""
    periods = family.return_periods_y
    storm = Trial(Shape(periods[0]) if periods else 0)
    found = frequent(family) or [replace(storm, rain_share=each) for each in LIGHTER_SHARES * rain]
    shares = (*LIGHTER_SHARES, *[1.0] * rain) * river_or_sea
    return found + [replace(storm, rain_share=0, water_share=share) for share in shares]


def frequent(family: Family) -> list[Trial]:
    """The storms that come more often than the family's lightest, down to a shower."""
    if not (family.spans_periods and family.return_periods_y):
        return []
    return [Trial(Shape(family.return_periods_y[0]), rain_share=each) for each in FREQUENT_SHARES]


def doubts(family: Family, rules: Planning, seed: int) -> dict[str, Trial]:
    """The typical storm with one input made wrong at a time."""
    storm, doubt = typical(family), rules.doubt
    return {
        "terrain": replace(storm, terrain_seed=seed),
        "rain": replace(storm, rain_share=1 + doubt.rain_error_share),
        "drains": replace(storm, drains_share=1 - doubt.drains_lost_share),
    }


def _shape(point: list[float], family: Family, rules: Planning) -> Shape:
    assert family.return_periods_y
    size, duration, heading, offset, peak = point
    ensemble = rules.ensemble
    return Shape(
        return_period_y=_between(*family.return_periods_y, size),
        duration_min=round(_between(*family.durations_min, duration)),
        heading_deg=360 * heading,
        offset_share=ensemble.track_offset_share * (2 * offset - 1),
        peak_share=_between(*PEAK_SHARES, peak),
    )


def _between(low: float, high: float, share: float) -> float:
    return float(low * (high / low) ** share)
