"""Read the user's shelters, bases and other sites."""

import re
from typing import NamedTuple

import numpy as np
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import FloatArray, first_true
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.files.limits import MAX_SITE_PLACES, MAX_SITES, check_limit
from gisplan.sources.files.source import TABLE_SETTINGS, Given, Source, opened
from gisplan.sources.files.text import plain, words
from gisplan.sources.geometry.crs import DEGREES, Bounds
from gisplan.sources.geometry.vectors import read_vector
from gisplan.sources.tables.numbers import lone_number
from gisplan.sources.tables.table import KIND, Table, header_key

SITE_KINDS = (
    *("shelter", "police", "depot", "station", "hospital"),
    *("school", "care_home", "campsite", "reactor", "airfield"),
)
SYNONYMS = {
    "shelter": ("evacuation_centre", "evacuation_center", "refuge", "abri", "hebergement"),
    "police": ("police_station", "commissariat", "gendarmerie"),
    "depot": ("fire_station",),
    "hospital": ("hopital",),
    "school": ("ecole",),
    "care_home": ("carehome", "nursing_home", "ehpad", "maison_de_retraite"),
    "campsite": ("camp_site", "camping"),
    "reactor": ("reacteur",),
    "airfield": ("airport", "aerodrome"),
}
KIND_OF = {word: kind for kind in SITE_KINDS for word in (kind, *SYNONYMS.get(kind, ()))}
NAME = ("name", "site_name", "nom", "nome", "nombre")
CAPACITY = ("capacity", "places", "capacite", "capacidade", "capacidad")
UNIT = ("capacity_unit", "capacity_units", "unit", "units", "unite")


def _words(text: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])({'|'.join(text.split())})(?![a-z])")


# These match a header in its plain form, such as `max_capacity_m2`.
LIKE_CAPACITY = _words(
    r"\w*capac[a-z]* \w*kapaz[a-z]* cap persons people pax beds places spaces occupancy personnes "
    "lits pessoas personas plazas vagas plaetze platze"
)
UNITS = {
    "m2": _words(r"m_?2 sq_?m square_met(re|er)s? metres_carres qm"),
    "ft2": _words(r"ft_?2 sq_?ft square_f(ee|oo)t"),
    "families": _words(r"famil[a-z]+ households? menages? foyers? hogares haushalte"),
    "people": _words(
        "people persons? pers pax beds? places? spaces evacuees pupils students residents "
        "personnes? lits? eleves pessoas personas personen plazas vagas plaetze platze"
    ),
}
NOT_PEOPLE = _words(
    r"park[a-z]* cars? vehic[a-z]+ stationnement estacion[a-z]+ bikes? bicycles? toilets? pets? "
    r"animals? meals? kitchen generator water tank fuel storage litres? liters? kva kw m3 staff"
)
# Any other word in a header may change what it counts.
HARMLESS = _words(
    r"capac[a-z]* kapaz[a-z]* cap occupancy max[a-z]* total number nombre nb no num of in de d en "
    "shelter site evac[a-z]* accueil hebergement estimated est floor_area floor usable"
)
M2_PER_FT2 = 0.3048**2


class SiteList(NamedTuple):
    """Points with a `kind`, `name`, `capacity` and `floor_area_m2` (NaN where not given), and
    `adds`: whether the site joins OpenStreetMap's of its kind, which it otherwise replaces."""

    sites: GeoDataFrame
    understood: Message


def read_sites(given: Given, near: Bounds | None = None) -> SiteList:
    """Read a list of sites. Only a count of people is ever taken as a capacity."""
    settings = ("kind", "name", "capacity", "units", "per_family", "add")
    with opened(given, *TABLE_SETTINGS, *settings, folder=True) as source:
        table = read_vector(source, near, "points", (*KIND, *NAME, *CAPACITY))
        check_limit(source, len(table), MAX_SITES, "sites", "Keep only those in the district.")
        sites, facts = parse_sites(table)
        sites["adds"] = sites["kind"].isin(_added_kinds(source))
    counts = sites["kind"].value_counts(sort=False).items()
    kinds = [message("read.kind", kind=message(f"land.site.{k}"), count=n) for k, n in counts]
    return SiteList(sites, source.understood(*kinds, *facts))


def parse_sites(table: Table) -> tuple[GeoDataFrame, list[Message]]:
    """The sites in a table that has positions, and how their capacities were read."""
    table.need_positions()
    columns = {"kind": table.kinds(KIND_OF, "site"), "name": table.names(*NAME)}
    places, floor_m2, facts = _sizes(table)
    points = shapely.point_on_surface(table.geometry.to_numpy())
    sizes = {"capacity": places, "floor_area_m2": floor_m2}
    sites = GeoDataFrame(columns | sizes, geometry=points, crs=DEGREES)
    twice = sites.to_wkb().duplicated() & (sites["kind"] == "shelter") & (sites["name"] != "")
    if (row := first_true(twice)) is not None:
        raise InputError(
            f"{table.where(row)} repeats the shelter {sites['name'][row]!r}, which would double "
            "its places. Remove the row, or give it its own name."
        )
    return sites, facts


def _added_kinds(source: Source) -> list[str]:
    typed = [plain(word) for word in (source.get("add") or "").split(",") if word]
    if typed == ["all"]:
        return list(SITE_KINDS)
    kinds = [KIND_OF.get(word) or KIND_OF.get(word.removesuffix("s"), "") for word in typed]
    if "" in kinds:
        raise InputError(
            f"{source}: ::add={source.get('add')} is unknown. Use all, or some of "
            f"{','.join(SITE_KINDS)}."
        )
    return kinds


def _sizes(table: Table) -> tuple[FloatArray, FloatArray, list[Message]]:
    """Each site's places and floor area."""
    places, floor_m2 = np.full((2, len(table)), np.nan)
    if floors := table.named("floor_area_m2"):
        floor_m2 = _areas(table, floors[0])
    header = _capacity_column(table)
    if header is None:
        return places, floor_m2, [message("district.read.no_capacity")]
    units, facts = _units(table, header), []
    for unit in dict.fromkeys(units):
        chosen = units == unit
        if unit in ("m2", "ft2"):
            scale = M2_PER_FT2 if unit == "ft2" else 1
            floor_m2[chosen] = (_areas(table.take(chosen), header) * scale).round(1)
            facts.append(message(f"district.read.{unit}", name=header))
        else:
            each = _per_family(table.source, header) if unit == "families" else 1.0
            places[chosen] = np.floor(_places(table.take(chosen), header) * each)
            facts.append(message(f"district.read.{unit}", name=header, each=each))
    return places, floor_m2, facts


def _capacity_column(table: Table) -> str | None:
    source = table.source
    if (chosen := source.get("capacity")) is not None:
        return None if chosen == "none" else table.need("capacity")
    said = {header: words(header) for header in table.headers}
    likely = [
        header
        for header, text in said.items()
        if (LIKE_CAPACITY.search(text) or _unit_in(text) in ("families", "m2", "ft2"))
        and not NOT_PEOPLE.search(text)
        and text not in UNIT
        and (header_key(header) in CAPACITY or re.search(r"\d", "".join(table.texts(header))))
    ]
    clear = [header for header in likely if not _other_words(said[header])]
    people = [header for header in clear if _unit_in(said[header]) in (None, "people")]
    best = [header for header in people if header_key(header) in CAPACITY] or people
    best = best or (clear if clear == likely else [])
    if len(best) == 1 or not likely:
        return best[0] if best else None
    readings = {
        header: ", ".join(filter(None, table.texts(header)[:3])) for header in best or likely
    }
    readings["none"] = "no column does"
    return source.decide("capacity", "Which column says how much a site holds?", readings)


def _units(table: Table, header: str) -> np.ndarray:
    """What each row's figure counts: by the setting, a column of units, the header or a comment."""
    source = table.source
    if chosen := source.choice("units", *UNITS):
        return np.full(len(table), chosen)
    unit = _unit_in(words(header))
    comment = _unit_in(plain(" ".join(table.preamble))) if unit is None else None
    if comment not in (None, "people"):
        readings = {str(comment): "as the text above the table says", "people": "people"}
        unit = source.decide("units", f"What does {header} count?", readings)
    units = [unit or "people"] * len(table)
    # Elsewhere in a table, "unit" may well be the name of a brigade or a building.
    beside = table.headers[table.headers.index(header) + 1 :][:1]
    named = [found for name in UNIT for found in table.named(name)]
    telling = [h for h in named if h in beside or _unit_in(plain(" ".join(table.texts(h))))]
    telling += [
        h for h in table.named("capacity_type") if _unit_in(plain(" ".join(table.texts(h))))
    ]
    for column in telling[:1]:
        for row, text in enumerate(table.texts(column)):
            units[row] = _unit_in(plain(text)) or "" if text else units[row]
            if not units[row]:
                fix = f"Use {', '.join(UNITS)}, or give ::units=people for every row."
                raise table.fault(row, column, "is not a unit of capacity", fix)
    return np.array(units)


def _per_family(source: Source, header: str) -> float:
    text = source.get("per_family")
    if text is None:
        question = f"{header} counts families. How many people are in one?"
        source.ask("per_family", question, {"4": "or your town's own average"})
        return 1.0
    each = lone_number(text)
    if each is None or not 1 <= each <= 20:
        raise InputError(f"{source}: ::per_family is {text!r}. Give a number from 1 to 20.")
    return each


def _unit_in(text: str) -> str | None:
    return next((unit for unit, pattern in UNITS.items() if pattern.search(text)), None)


def _other_words(text: str) -> str:
    for known in (*UNITS.values(), HARMLESS):
        text = known.sub("", text)
    return text.strip("_")


def _areas(table: Table, header: str) -> FloatArray:
    areas = table.numbers(header, whole=True)
    table.refuse(areas < 0, header, "is not an area", "Correct it or leave it blank.")
    return areas


def _places(table: Table, header: str) -> FloatArray:
    places = table.counts(header)
    wrong, fix = (places % 1 > 0) | (places > MAX_SITE_PLACES), f"up to {MAX_SITE_PLACES:,}"
    table.refuse(wrong, header, "is not a number of places", f"Give a whole number {fix}.")
    return places
