"""What OpenStreetMap's tags say about buildings, land, water and sites. Streets are in `ways`."""

import math
import re
from collections.abc import Mapping
from typing import TypeAlias

from gisplan.sources.files.text import meanings

Tags: TypeAlias = Mapping[str, str]


NOT_BUILT = {"proposed", "planned", "abandoned", "razed", "demolished", "destroyed", "collapsed"}
STOREY_M = 3.0
MOST_FLOORS = 170

BUILDING_USES = meanings(
    residential="house detached semidetached_house terrace apartments residential bungalow "
    "dormitory hut cabin farm static_caravan ger stilt_house houseboat villa",
    commercial="commercial retail office supermarket kiosk hotel train_station transportation",
    industrial="industrial warehouse factory manufacture hangar depot",
    civic="school university college kindergarten hospital public civic government church "
    "cathedral chapel mosque temple synagogue sports_hall sports_centre stadium fire_station",
    minor="garage garages shed roof carport parking greenhouse barn stable cowshed ruins "
    "construction service storage_tank silo toilets farm_auxiliary transformer_tower bridge",
)
LAND_USES = meanings(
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
DESIGNATED = meanings(
    shelter="social_facility=shelter emergency=shelter emergency:social_facility=shelter "
    "emergency:shelter=yes evacuation_center=yes emergency=evacuation_centre"
)
SITES = DESIGNATED | meanings(
    police="amenity=police",
    depot="amenity=fire_station landuse=depot industrial=depot amenity=public_works",
    hospital="amenity=hospital healthcare=hospital",
    care_home="amenity=nursing_home amenity=retirement_home social_facility=nursing_home "
    "social_facility=assisted_living social_facility=group_home social_facility=hospice "
    "healthcare=hospice healthcare=nursing_home",
    school="amenity=school amenity=college amenity=university amenity=kindergarten",
    campsite="tourism=camp_site tourism=caravan_site",
    airfield="aeroway=aerodrome aeroway=heliport aeroway=airstrip military=airfield",
    shelter="amenity=community_centre amenity=townhall amenity=conference_centre "
    "amenity=exhibition_centre amenity=events_venue amenity=place_of_worship "
    "leisure=sports_centre leisure=sports_hall building=sports_hall",
)
CAPACITY_KEYS = (
    *("capacity:persons", "capacity:beds", "beds"),
    *("capacity:pupils", "capacity:students", "capacity"),
)
PEOPLE = re.compile(r"(\d{1,3}[,. ]\d{3}|\d{1,6}) *(people|persons|beds|places)?", re.ASCII)
DEFENCES = {
    **{(key, v): "dike" for key in ("man_made", "embankment") for v in ("dyke", "dike", "levee")},
    **{(key, "flood_wall"): "wall" for key in ("wall", "barrier", "man_made")},
    ("wall", "seawall"): "wall",
    ("man_made", "embankment"): "embankment",
    ("embankment", "yes"): "embankment",
}
WATERS = meanings(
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


def first_match(tags: Tags, known: Mapping[str, str]) -> str | None:
    """The first `key=value` among `known` that the feature has."""
    pairs = {f"{key}={value}" for key, value in tags.items() if key in AREA_KEYS}
    if pairs.isdisjoint(known):
        return None
    return next(pair for pair in known if pair in pairs)


def is_set(tags: Tags, key: str) -> bool:
    """Whether a tag such as `bridge` is there, with any value but "no"."""
    return tags.get(key, "no") not in {"no", "false", "0"}


def is_area(tags: Tags) -> bool:
    """Whether an outline with these tags is of use."""
    return is_building(tags) or any(f"{k}={v}" in AREA_TAGS for k, v in tags.items())


def is_line(tags: Tags) -> bool:
    """Whether the way is a waterway, a railway, a flood defence or the coast."""
    return (
        tags.get("waterway") in WATERWAYS
        or tags.get("railway") in RAILWAYS
        or tags.get("natural") == "coastline"
        or defence(tags) is not None
    )


def is_building(tags: Tags) -> bool:
    """Whether the outline is of a building that stands."""
    return is_set(tags, "building") and stands(tags, "building")


def stands(tags: Tags, *keys: str) -> bool:
    """Whether the thing is there, and not only planned, or gone.

    >>> stands({"bridge": "collapsed"}, "bridge"), stands({"destroyed": "yes"}), stands({})
    (False, False, True)
    """
    # What is abandoned still stands, unless that is all that the map calls it.
    flags = (key for key in NOT_BUILT.intersection(tags) if tags[key] == "yes")
    return NOT_BUILT.isdisjoint(map(tags.get, keys)) and {*flags} <= {"abandoned"}


def is_piped(tags: Tags) -> bool:
    """Whether a waterway runs under the ground."""
    covered = any(is_set(tags, key) for key in ("tunnel", "culvert", "covered"))
    return covered or tags.get("location") == "underground"


def is_below(tags: Tags) -> bool:
    """Whether the way passes under those that it crosses."""
    return tags.get("layer", "").startswith("-")


def defence(tags: Tags) -> str | None:
    """Whether the way is a dike, a flood wall, or an embankment built for any purpose.

    >>> defence({"highway": "path", "embankment": "dyke"}), defence({"barrier": "wall"})
    ('dike', None)
    """
    return next((kind for (key, value), kind in DEFENCES.items() if tags.get(key) == value), None)


def site_capacity(tags: Tags) -> float:
    """The people that a site holds. NaN if the tags count something else, such as pitches.

    >>> site_capacity({"beds": "120"}), site_capacity({"capacity": "40 families"})
    (120.0, nan)
    """
    for key in CAPACITY_KEYS:
        pitches = key == "capacity" and tags.get("tourism") == "caravan_site"
        if not pitches and (found := PEOPLE.fullmatch(tags.get(key, ""))):
            return float(re.sub(r"\D", "", found[1]))
    return math.nan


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
