"""What OpenStreetMap's tags mean for a district."""

import math
import re
from collections.abc import Mapping
from typing import TypeAlias

Tags: TypeAlias = Mapping[str, str]


def _meanings(**groups: str) -> dict[str, str]:
    return {word: meaning for meaning, words in groups.items() for word in words.split()}


MAIN_ROADS = {"motorway", "trunk", "primary", "secondary", "tertiary"}
ROADS = {
    *MAIN_ROADS,
    *(f"{road}_link" for road in MAIN_ROADS),
    *("unclassified", "residential", "living_street", "service", "road", "track", "busway"),
}
PATHS = {"footway", "pedestrian", "path", "steps", "bridleway", "corridor", "elevator"}
NOT_BUILT = {"proposed", "planned", "abandoned", "razed", "no"}
NO_WALKERS = {"motorway", "motorway_link", "busway"}
ALLOWED = {"yes", "designated", "permissive", "official", "destination", "use_sidepath"}
BARRED = {"no", "private", "military"}
STOREY_M = 3.0
MOST_FLOORS = 170

BUILDING_USES = _meanings(
    residential="house detached semidetached_house terrace apartments residential bungalow "
    "dormitory hut cabin farm static_caravan ger stilt_house houseboat villa",
    commercial="commercial retail office supermarket kiosk hotel train_station transportation",
    industrial="industrial warehouse factory manufacture hangar depot",
    civic="school university college kindergarten hospital public civic government church "
    "cathedral chapel mosque temple synagogue sports_hall sports_centre stadium fire_station",
    minor="garage garages shed roof carport parking greenhouse barn stable cowshed ruins "
    "construction service storage_tank silo toilets farm_auxiliary transformer_tower bridge",
)
LAND_USES = _meanings(
    informal="residential=informal residential=irregular_settlement residential=slum "
    "amenity=refugee_site",
    residential="landuse=residential",
    commercial="landuse=commercial landuse=retail amenity=marketplace",
    industrial="landuse=industrial landuse=railway landuse=port landuse=quarry landuse=depot "
    "landuse=landfill aeroway=aerodrome",
    park="leisure=park leisure=garden leisure=golf_course leisure=pitch landuse=forest "
    "landuse=grass landuse=recreation_ground landuse=cemetery landuse=village_green natural=wood "
    "natural=scrub natural=grassland natural=heath natural=wetland natural=beach",
    farmland="landuse=farmland landuse=farmyard landuse=meadow landuse=orchard landuse=vineyard "
    "landuse=allotments landuse=greenhouse_horticulture landuse=plant_nursery",
)
# amenity=shelter is left out: it is usually a bus stop.
DESIGNATED = _meanings(
    shelter="social_facility=shelter emergency=shelter emergency:social_facility=shelter "
    "emergency:shelter=yes evacuation_center=yes emergency=evacuation_centre"
)
SITES = DESIGNATED | _meanings(
    police="amenity=police",
    depot="amenity=fire_station landuse=depot industrial=depot amenity=public_works",
    hospital="amenity=hospital healthcare=hospital",
    care_home="amenity=nursing_home amenity=retirement_home social_facility=nursing_home "
    "social_facility=assisted_living social_facility=group_home",
    school="amenity=school amenity=college amenity=university amenity=kindergarten",
    campsite="tourism=camp_site tourism=caravan_site",
    airfield="aeroway=aerodrome aeroway=heliport aeroway=airstrip military=airfield",
    shelter="amenity=community_centre amenity=townhall amenity=conference_centre "
    "amenity=exhibition_centre amenity=events_venue amenity=place_of_worship "
    "leisure=sports_centre leisure=sports_hall building=sports_hall",
)
WATERS = _meanings(
    river="water=river water=canal water=stream waterway=riverbank",
    lake="natural=water landuse=reservoir waterway=dock",
)
# Water that is often dry, or walled in, is no outlet.
NOT_OPEN_WATER = {"wastewater", "basin", "reflecting_pool", "fountain", "pool", "swimming_pool"}
WATERWAYS = {"river", "canal", "stream", "drain", "ditch"}
RAILWAYS = {"rail", "light_rail", "narrow_gauge", "subway"}
PLACES = {"city", "town", "village", "hamlet", "suburb", "quarter", "neighbourhood"}

AREA_TAGS = {*LAND_USES, *SITES, *WATERS, *(f"place={place}" for place in PLACES)}
AREA_KEYS = {"building", *(tag.partition("=")[0] for tag in AREA_TAGS)}


def first_match(tags: Tags, meanings: Mapping[str, str]) -> str | None:
    """The first `key=value` among `meanings` that the feature has."""
    pairs = {f"{key}={value}" for key, value in tags.items() if key in AREA_KEYS}
    if pairs.isdisjoint(meanings):
        return None
    return next(pair for pair in meanings if pair in pairs)


def is_set(tags: Tags, key: str) -> bool:
    """Whether a tag such as `bridge` is there, with any value but "no"."""
    return tags.get(key, "no") not in {"no", "false", "0"}


def is_area(tags: Tags) -> bool:
    """Whether an outline with these tags is of use."""
    return is_set(tags, "building") or any(f"{k}={v}" in AREA_TAGS for k, v in tags.items())


def is_line(tags: Tags) -> bool:
    """Whether the way is a waterway, a railway or the coast."""
    return (
        tags.get("waterway") in WATERWAYS
        or tags.get("railway") in RAILWAYS
        or tags.get("natural") == "coastline"
    )


def is_street(tags: Tags) -> bool:
    """Whether the way is one that people or vehicles could use, given the right."""
    highway = tags.get("highway", "no")
    known = highway in ROADS or highway in PATHS
    return known or (highway not in NOT_BUILT and tags.get("foot") in ALLOWED)


def can_walk(tags: Tags) -> bool:
    """Whether the public may walk there.

    >>> can_walk({"highway": "cycleway", "foot": "designated"}), can_walk({"highway": "motorway"})
    (True, False)
    """
    if tags.get("foot") in ALLOWED:
        return True
    if tags.get("foot", tags.get("access")) in BARRED:
        return False
    fast = tags["highway"] in NO_WALKERS or tags.get("motorroad") == "yes"
    return not fast or tags.get("sidewalk") in {"both", "left", "right", "yes"}


def can_drive(tags: Tags) -> bool:
    """Whether a police car or a pump truck can pass, as it can wherever a bus does.

    >>> can_drive({"highway": "service", "access": "no", "bus": "yes"})
    True
    """
    if tags["highway"] not in ROADS:
        return tags["highway"] == "pedestrian" and tags.get("emergency") in ALLOWED
    if any(tags.get(key) in ALLOWED for key in ("emergency", "bus", "psv")):
        return True
    rules = (tags[key] for key in ("motorcar", "motor_vehicle", "vehicle", "access") if key in tags)
    return next(rules, "yes") not in BARRED or tags["highway"] == "busway"


def quantity(text: str | None) -> float:
    """The number that a tag starts with, in metres if it is in feet. NaN if there is none.

    >>> quantity("3,5 m"), quantity("10 ft"), quantity("2;3"), quantity("1,200"), quantity("wide")
    (3.5, 3.048, 2.0, 1200.0, nan)
    """
    found = text and re.match(r"\s*(\d{1,6}(?:[.,]\d{1,6})?)\s*(ft|feet|')?", text, re.ASCII)
    if not found:
        return math.nan
    number = float(re.sub(r",(?=\d{3}$)", "", found[1]).replace(",", "."))
    return number * 0.3048 if found[2] else number


def levels(tags: Tags) -> float:
    """Floors above the ground, from the count or else the height. NaN if neither is credible.

    >>> levels({"building:levels": "4"}), levels({"height": "31 m"}), levels({})
    (4.0, 10.0, nan)
    """
    for floors in (quantity(tags.get("building:levels")), quantity(tags.get("height")) / STOREY_M):
        if 0 < floors <= MOST_FLOORS:
            return float(max(math.floor(floors + 0.25), 1))
    return math.nan
