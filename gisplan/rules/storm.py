"""Figures about time and design storms."""

from gisplan.rules.section import Section, assumed

MOST_TURNS = 1000
CLIMATE_PERCENTS = -90, 200
TYPICAL_CURVE = "A stand-in for a town with heavy summer showers; `build --idf` replaces it."
TYPICAL_CELL = "Of the order of a slow thunderstorm cluster."


class ClockRules(Section):
    """The length of a turn and of an episode. Neither changes the water, or any count."""

    step_min: int = assumed(
        10,
        "Minutes in a step of the game: a walker crosses a hex, and each die is rolled once",
        "The game was designed for turns of this length. Its rates are for one step.",
        ge=1,
        le=1440,
    )
    turn_min: int = assumed(
        10, "Minutes in a turn", "Street flooding changes class in about this time.", ge=1, le=1440
    )
    turns: int = assumed(
        24,
        "Turns in an episode; a longer storm gets more",
        "Four hours hold a cloudburst and the start of its recession.",
        ge=1,
        le=MOST_TURNS,
    )
    max_turns: int = assumed(
        144,
        "Past this many turns, they grow longer instead, unless their length was set",
        "A day of 10-minute turns; each turn costs a map and a depth raster.",
        ge=1,
        le=MOST_TURNS,
    )


class DefaultCurve(Section):
    """Rainfall for a district with no curve of its own. Intensity goes as
    (1 + growth x log10 years) / (minutes + offset_min) ^ decay."""

    hour_mm: float = assumed(
        30.0, "Rain in the wettest hour of a year", TYPICAL_CURVE, gt=0, le=300
    )
    growth: float = assumed(
        0.9, "Share added by a return period ten times longer", TYPICAL_CURVE, ge=0, le=5
    )
    offset_min: float = assumed(12.0, "Larger values blunt the peak", TYPICAL_CURVE, ge=1, le=240)
    decay: float = assumed(
        0.75, "How fast intensity falls with duration", TYPICAL_CURVE, ge=0, le=1
    )


class DesignStorm(Section):
    """The shape of a design storm: a Chicago hyetograph, carried by a moving cell."""

    default_years: float = assumed(
        5.0, "Return period when no storm is named", "The game's worst storm.", ge=0.5, le=10_000
    )
    duration_min: float = assumed(
        180.0,
        "How long it rains at one place",
        "Longer than a district's streets take to respond, and within an episode.",
        ge=5,
        le=14_400,
    )
    peak_share: float = assumed(
        0.35,
        "Share of that time before the peak",
        "The reference board's streets are first cut around turns 11 to 14.",
        ge=0.05,
        le=0.95,
    )
    arrival_min: float = assumed(
        20.0,
        "When rain reaches the district's centre; later if the cell has further to come",
        "The cell crosses half the reference board in this time.",
        ge=0,
        le=1440,
    )
    speed_km_h: float = assumed(25.0, "Speed of the cell", TYPICAL_CELL, ge=1, le=200)
    heading_deg: float = assumed(
        70.0, "Where the cell moves to, clockwise from north", "Any will do.", ge=0, le=360
    )
    offset_share: float = assumed(
        0.0,
        "Shift of the track from the district's centre to its left (-1) or right (1) edge",
        "A direct hit.",
        ge=-3,
        le=3,
    )
    core_km: float = assumed(
        5.0, "Half-width of the cell's core (one standard deviation)", TYPICAL_CELL, gt=0, le=1000
    )
    fringe_share: float = assumed(
        0.6, "Rain far from the track, as a share of the rain on it", TYPICAL_CELL, ge=0, le=1
    )
    climate_percent: float = assumed(
        0.0,
        "Rain added to every storm, in percent; `--climate` sets it",
        "Today's climate.",
        ge=CLIMATE_PERCENTS[0],
        le=CLIMATE_PERCENTS[1],
    )
    zone_depth_m: float = assumed(
        0.6,
        "Depth in an official flood zone that gives none",
        "Deep enough to stop walkers and vehicles, without presuming losses.",
        gt=0,
        le=25,
    )
    idf: DefaultCurve = DefaultCurve()
