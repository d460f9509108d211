"""Read the user's shelters, bases and other sites."""

import difflib
import re

import numpy as np
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import first_true
from gisplan.errors import InputError
from gisplan.sources.geometry.crs import DEGREES, Bounds
from gisplan.sources.geometry.vectors import read_vector
from gisplan.sources.limits import MAX_SITE_PLACES, MAX_SITES, check_limit
from gisplan.sources.source import TABLE_SETTINGS, Given, open_source
from gisplan.sources.tables.table import Table
from gisplan.sources.text import plain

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
KIND = ("kind", "type", "category", "site_type", "categorie")
NAME = ("name", "site_name", "nom", "nome", "nombre")
CAPACITY = ("capacity", "places", "capacite", "capacidade", "capacidad")
LIKE_CAPACITY = re.compile(r"capac|kapaz|(^|_)(persons|people|beds|places|occupancy)(_|$)")


def read_sites(given: Given, near: Bounds | None = None) -> GeoDataFrame:
    """Points with a `kind`, a `name` and a `capacity`, which is NaN where it is not given."""
    source = open_source(given, *TABLE_SETTINGS, "kind", "name", "capacity", folder=True)
    table = read_vector(source, near, "points", (*KIND, *NAME, *CAPACITY))
    check_limit(source, len(table), MAX_SITES, "sites", "Keep only those in the district.")
    table.need_positions()
    name = table.find(*NAME)
    columns = {
        "kind": _kinds(table),
        "name": [" ".join(text.split()) for text in table.texts(name)] if name else "",
        "capacity": _capacities(table),
    }
    points = shapely.point_on_surface(table.geometry.to_numpy())
    sites = GeoDataFrame(columns, geometry=points, crs=DEGREES)
    twice = sites.to_wkb().duplicated() & (sites["kind"] == "shelter") & (sites["name"] != "")
    if (row := first_true(twice)) is not None:
        raise InputError(
            f"{table.where(row)} repeats the shelter {sites['name'][row]!r}, which would double "
            "its places. Remove the row, or give it its own name."
        )
    return sites


def _kinds(table: Table) -> list[str]:
    """The kind column, or the one kind that `::kind=shelter` gives to every row."""
    chosen = table.source.get("kind")
    if chosen in SITE_KINDS and chosen not in table.headers:
        return [chosen] * len(table)
    header = table.find(*KIND)
    if header is None:
        raise InputError(
            f"{table.source} has no column named kind; it has {', '.join(table.headers)}. Name "
            f"it, as in {table.source.spelled(kind='COLUMN')}, or give ::kind=shelter for all."
        )
    kinds = []
    for row, word in enumerate(map(plain, table.texts(header))):
        kind = KIND_OF.get(word) or KIND_OF.get(word.removesuffix("s"))
        if kind is None:
            close = difflib.get_close_matches(word, SITE_KINDS, 1)
            fix = f"Did you mean {close[0]}?" if close else f"Use {', '.join(SITE_KINDS)}."
            raise table.fault(row, header, "is not a kind of site", fix)
        kinds.append(kind)
    return kinds


def _capacities(table: Table) -> np.ndarray:
    header = table.find(*CAPACITY)
    if header is None:
        # Passing over "Max capacity" would put an assumed figure in place of the user's.
        likely = [header for header in table.headers if LIKE_CAPACITY.search(plain(header))]
        if len(likely) != 1:
            return table.counts(table.need("capacity")) if likely else np.full(len(table), np.nan)
        header = likely[0]
    places = table.counts(header)
    if (row := first_true((places % 1 > 0) | (places > MAX_SITE_PLACES))) is not None:
        fix = f"Give a whole number up to {MAX_SITE_PLACES:,}."
        raise table.fault(row, header, "is not a number of places", fix)
    return places
