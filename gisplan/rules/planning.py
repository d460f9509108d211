"""The `[planning]` tables: the count's thresholds, the storms to try and the plan's rules."""

from typing import Self

from pydantic import model_validator

from gisplan.rules.section import Section, assumed


class Ensemble(Section):
    """The storms that `assess` and `invest` try when the user brings none."""

    shortest_return_y: float = assumed(
        1, "Return period of the lightest storm", "Rainfall curves start at a year.", ge=0.5
    )
    longest_return_y: float = assumed(
        100, "Return period of the heaviest storm", "The usual limit of flood mapping.", le=1000
    )
    shortest_min: float = assumed(
        60, "Duration of the shortest storm", "Streets flood in storms of a few hours.", ge=10
    )
    longest_min: float = assumed(
        0,
        "Duration of the longest storm; 0 finds it from the town",
        "From 3 to 24 hours, by the size of its catchment, its drains and its dikes.",
        ge=0,
        le=1440,
    )
    track_offset_share: float = assumed(
        0.6,
        "Farthest track from the centre, as a share of the way to the district's edge",
        "Every storm still crosses the district.",
        ge=0,
        le=1,
    )

    @model_validator(mode="after")
    def _ranges_rise(self) -> Self:
        longest_min = self.longest_min or 1440
        if self.shortest_return_y > self.longest_return_y or self.shortest_min > longest_min:
            raise ValueError("each shortest figure must be at most its longest")
        return self


class Doubt(Section):
    """How wrong the inputs may be. Terrain error is drawn afresh for every storm."""

    global_dem_error_m: float = assumed(
        1.0,
        "Standard deviation of the height error of a global DEM",
        "Satellite heights are out by metres; only the part that varies locally moves water.",
        ge=0,
        le=20,
    )
    survey_dem_error_m: float = assumed(
        0.1, "The same for a surveyed DEM", "The usual specification of lidar.", ge=0, le=20
    )
    error_reach_m: float = assumed(
        150, "Distance over which height errors are alike", "About a city block.", gt=0, le=10_000
    )
    rain_error_share: float = assumed(
        0.2,
        "Rain added to test how much the rainfall input matters",
        "A test value, near the error of a curve fitted to a short record.",
        ge=0,
        le=2,
    )
    drains_lost_share: float = assumed(
        0.5,
        "Drain capacity removed to test how much the drains matter",
        "A test value: inlets block in a storm.",
        ge=0,
        le=1,
    )


class Planning(Section):
    """The count's thresholds, which the flood game uses too, and the rules of a plan."""

    flooded_m: float = assumed(
        0.30,
        "A home or site is in water from this depth",
        "Above a kerb and a doorstep, and the depth that stops walkers.",
        gt=0,
    )
    route_depth_m: float = assumed(
        0.15, "A planned route stays under this depth", "The kerb is still visible.", gt=0
    )
    vehicle_depth_m: float = assumed(
        0.30, "An ambulance or bus is stopped from this depth", "Small vehicles float.", gt=0
    )
    upstairs_max_depth_m: float = assumed(
        2.0,
        "Past this depth everyone must leave, upper floor or not",
        "The ground floor is nearly full, and its walls may fail.",
        gt=0,
    )
    upstairs_max_hours: float = assumed(
        12,
        "Past this long in water or cut off, everyone must leave",
        "About as long as a household lasts without power, water or medicines.",
        gt=0,
    )
    friends_share: float = assumed(
        0.25,
        "Share of those leaving who go to friends and need no shelter place",
        "Kept low, so that places are not undercounted.",
        ge=0,
        le=1,
    )
    help_share: float = assumed(
        0.10,
        "Share of those leaving who need a seat in a vehicle",
        "The very old, the ill and people with reduced mobility; use a local register.",
        ge=0,
        le=1,
    )
    decision_min: float = assumed(
        20,
        "Minutes from the first rain to the order, when works are compared",
        "Time for reports to come in and be believed.",
        ge=-1440,
        le=1440,
    )
    station_gain_min: float = assumed(
        10,
        "Minutes by which a measuring station brings its quarter's order forward",
        "A reading needs no confirmation.",
        ge=0,
        le=1440,
    )
    warning_delay_min: float = assumed(
        20,
        "Minutes from the order until people have heard it",
        "A cell broadcast, then neighbours telling each other.",
        ge=0,
        le=1440,
    )
    siren_delay_min: float = assumed(
        5, "The same where there are sirens", "Sirens are heard at once.", ge=0, le=1440
    )
    preparation_min: float = assumed(
        15, "Minutes from hearing to leaving", "To gather a household and a bag.", ge=0, le=1440
    )
    margin_min: float = assumed(
        10,
        "Minutes between the last walker and the water on a planned route",
        "One step of the water's clock.",
        ge=0,
        le=1440,
    )
    walk_m_s: float = assumed(
        1.0, "Walking speed", "A family with bags, in the rain.", ge=0.1, le=3
    )
    longest_walk_min: float = assumed(
        45, "Longest walk to a shelter", "Under 3 km, in a storm.", ge=1, le=600
    )
    flow_per_m_s: float = assumed(
        1.22, "Walkers that a street carries, per metre of width per second", "Weidmann.", gt=0
    )
    walkable_width_share: float = assumed(
        0.5,
        "Share of a street's width left to walkers",
        "Parked cars and service vehicles take the rest.",
        gt=0,
        le=1,
    )
    floor_m2_per_place: float = assumed(
        3.5, "Floor area of a shelter place", "The Sphere minimum.", gt=0
    )
    activation_share: float = assumed(
        0.001,
        "The plan is activated when this share of the people is in water or cut off",
        "More than patrols can deal with one call at a time.",
        gt=0,
        le=1,
    )
    plan_share: float = assumed(
        0.10,
        "The plan moves a street's people if they must leave in this share of the storms",
        "Where a flood falls is uncertain, so the plan reaches past any one storm's streets.",
        gt=0,
        le=1,
    )
    caution_share: float = assumed(
        0.10,
        "Deadlines and shelters may fail in less than this share of the storms",
        "Cautious, without resting on the single worst storm.",
        gt=0,
        le=0.5,
    )
    lifelines: int = assumed(
        8, "Streets listed to be kept open", "About one for each pump truck.", ge=1, le=50
    )
    lifeline_length_m: float = assumed(
        300, "Most flooded length that one crew can keep open", "A few blocks of hose.", gt=0
    )
    ensemble: Ensemble = Ensemble()
    doubt: Doubt = Doubt()
