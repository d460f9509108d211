"""What OpenStreetMap's tags say about a street: who may pass, which way, and at what level."""

import math
import re

from gisplan.sources.osm.tags import Tags, is_below, is_set, stands

MAIN_ROADS = ("motorway", "trunk", "primary", "secondary", "tertiary")
# In falling order of importance.
ROADS = (
    *MAIN_ROADS,
    *(f"{road}_link" for road in MAIN_ROADS),
    *("unclassified", "residential", "living_street", "road", "ford", "busway", "service", "track"),
)
RAMPS = (*(road for road in ROADS if road.endswith("_link")), "service")
STAIRS = {"steps", "elevator"}
PATHS = {"footway", "pedestrian", "path", "cycleway", "bridleway", "corridor", "platform", *STAIRS}
NO_WALKERS = {"motorway", "motorway_link", "busway"}
ALLOWED = {"yes", "designated", "permissive", "official", "destination", "use_sidepath"}
BARRED = {"no", "private", "military"}
CAR_KEYS = ("motorcar", "motor_vehicle", "vehicle")  # the most specific first
SIDEWALK_KEYS = ("sidewalk", "sidewalk:both", "sidewalk:left", "sidewalk:right")
AT_GROUND = {"building_passage", "passage", "avalanche_protector", "covered"}
# Barriers, by what they stop unless their own access tags say otherwise. Any other is a gate.
STOP_EVERYONE = {"wall", "fence", "hedge", "retaining_wall", "city_wall", "ditch", "wire_fence"}
STOP_CARS = {
    *("bollard", "block", "chain", "rope", "log", "planter", "debris", "jersey_barrier"),
    *("guard_rail", "tank_trap", "bus_trap", "sump_buster", "cycle_barrier", "motorcycle_barrier"),
    *("stile", "horse_stile", "kissing_gate", "turnstile", "full-height_turnstile", "wicket_gate"),
}
# Walkers step round these even when they are locked or private.
NO_BAR_TO_WALKERS = {"lift_gate", "swing_gate", "height_restrictor"} | (
    STOP_CARS - {"kissing_gate", "turnstile", "full-height_turnstile", "wicket_gate"}
)
NO_WAY_THROUGH = {"stepping_stones": ("drive",), "boat": ("walk", "drive")}  # by kind of ford
KMH_PER_MPH = 1.609344
WALKING_PACE_KMH = 7.0


def is_street(tags: Tags) -> bool:
    """Whether the way is one that people or vehicles could use, given the right."""
    highway = tags.get("highway", "no")
    if highway == "no" or not stands(tags, "highway", "bridge"):
        return False
    if is_set(tags, "ice_road") or is_set(tags, "winter_road") or tags.get("ford") == "boat":
        return False
    if highway == "construction":
        return tags.get("foot") == "yes"  # `designated` tells of the finished way
    return highway in ROADS or highway in PATHS or tags.get("foot") in ALLOWED


def can_walk(tags: Tags) -> bool:
    """Whether the public may walk there.

    >>> can_walk({"highway": "cycleway"}), can_walk({"highway": "motorway"})
    (True, False)
    """
    if tags.get("foot") in ALLOWED:
        return True
    if tags.get("foot", tags.get("access")) in BARRED:
        return False
    fast = tags["highway"] in NO_WALKERS or tags.get("motorroad") == "yes"
    return not fast or any(tags.get(k) in {"both", "left", "right", "yes"} for k in SIDEWALK_KEYS)


def can_drive(tags: Tags) -> bool:
    """Whether a police car or a pump truck can pass, as it can wherever a bus does.

    >>> can_drive({"highway": "service", "access": "no", "bus": "yes"})
    True
    """
    if tags.get("smoothness") == "impassable" or tags.get("ford") == "stepping_stones":
        return False
    if tags["highway"] not in ROADS:
        return tags["highway"] == "pedestrian" and tags.get("emergency") in ALLOWED
    if any(tags.get(key) in ALLOWED for key in ("emergency", "bus", "psv")):
        return True
    return _first(tags, *CAR_KEYS, "access") not in BARRED or tags["highway"] == "busway"


def stopped_by(tags: Tags) -> tuple[str, ...]:
    """Who cannot get past a node: "walk", "drive", both or neither.

    >>> stopped_by({"barrier": "gate"}), stopped_by({"barrier": "bollard"})
    ((), ('drive',))
    >>> stopped_by({"barrier": "gate", "locked": "yes"})
    ('walk', 'drive')
    """
    if tags.get("ford") in NO_WAY_THROUGH:
        return NO_WAY_THROUGH[tags["ford"]]
    locked = is_set(tags, "locked")
    # Access on any other node may be that of a car park or a crossing beside the street.
    gateway = locked or tags.keys() == {"access"}
    if not is_set(tags, "barrier") and not gateway:
        return ()
    barrier, foot, car = tags.get("barrier"), tags.get("foot"), _first(tags, *CAR_KEYS)
    solid = barrier in STOP_EVERYONE and tags.get("access") not in ALLOWED
    shut = locked or solid or tags.get("access") in BARRED
    stops = {
        "walk": foot in BARRED
        or (shut and foot not in ALLOWED and barrier not in NO_BAR_TO_WALKERS),
        "drive": locked or car in BARRED or ((shut or barrier in STOP_CARS) and car not in ALLOWED),
    }
    return tuple(mode for mode, stopped in stops.items() if stopped)


def is_ford(tags: Tags) -> bool:
    """Whether the street runs through the water here, on a way or at a node."""
    return (
        is_set(tags, "ford")
        or tags.get("highway") == "ford"
        or tags.get("bridge") == "low_water_crossing"
        or ("highway" in tags and tags.get("tidal") == "yes")
    )


def is_over_culvert(tags: Tags) -> bool:
    """Whether a node or a road bears the tag of the culvert under it. A path may go through one."""
    marked = tags.get("tunnel") == "culvert" or is_set(tags, "culvert")
    return marked and tags.get("highway") not in PATHS


def level(tags: Tags) -> str:
    """Where the street lies: on the ground, or on a bridge, in a tunnel, a cutting or indoors."""
    if is_set(tags, "bridge") and tags["bridge"] != "low_water_crossing":
        return "bridge"
    if is_over_culvert(tags):
        return "ground"
    below = is_below(tags) and not is_ford(tags)
    covered = is_set(tags, "tunnel") and tags["tunnel"] not in AT_GROUND
    covered |= below and is_set(tags, "covered") and not is_set(tags, "tunnel")
    inside = is_set(tags, "indoor") or tags["highway"] in {"corridor", "elevator"}
    if (covered or below) and (inside or tags.get("service") == "parking_aisle"):
        return "indoors"
    if covered or tags.get("location") == "underground":
        return "tunnel"
    return "cutting" if below and not is_set(tags, "tunnel") else "ground"


def oneway(tags: Tags) -> int:
    """1 if cars go only as the way is drawn, -1 if only against it, else 0.

    >>> oneway({"highway": "primary", "junction": "roundabout"}), oneway({"oneway": "-1"})
    (1, -1)
    """
    said = _first(tags, *(f"oneway:{key}" for key in CAR_KEYS), "oneway")
    if said is None:
        implied = tags.get("junction") in {"roundabout", "circular"}
        return int(implied or tags.get("highway") == "motorway")
    return {"yes": 1, "true": 1, "1": 1, "-1": -1, "reverse": -1}.get(said, 0)


def speed_kmh(tags: Tags) -> float:
    """The speed limit, or the lower of the two directions'. NaN unless a figure is given.

    >>> [speed_kmh({"maxspeed": text}) for text in ("50", "25 mph", "DE:zone30", "none")]
    [50.0, 40.0, 30.0, nan]
    """
    limits = []
    for key in ("maxspeed", "maxspeed:forward", "maxspeed:backward"):
        text = tags.get(key, "")
        if found := re.search(r"(\d{1,3}(?:\.\d+)?) *(mph)?", text, re.ASCII):
            in_miles = found[2] or text.startswith("GB:")
            limits.append(float(round(float(found[1]) * (KMH_PER_MPH if in_miles else 1))))
        elif text == "walk":
            limits.append(WALKING_PACE_KMH)
    return min((limit for limit in limits if 3 <= limit <= 160), default=math.nan)


def _first(tags: Tags, *keys: str) -> str | None:
    return next((tags[key] for key in keys if key in tags), None)
