"""Local knowledge, applied to streets and hexes before anything is worked out from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import shapely
from geopandas import GeoDataFrame

from gisplan.arrays import BoolArray, whole_shares
from gisplan.district.hexes.fabric import known_fabrics
from gisplan.district.hexes.grid import HexGrid
from gisplan.district.hexes.labels import hexes_named, name_key
from gisplan.district.streets.networks import group_totals
from gisplan.errors import InputError
from gisplan.language.message import Message, message
from gisplan.sources.corrections import Correction

POINT_REACH_M = 50
LINE_REACH_M = 12
COUNTS = ("population", "jobs")


@dataclass
class Corrected:
    """The corrected streets, and for each hex column the corrected values, missing elsewhere."""

    streets: GeoDataFrame
    hex_values: dict[str, pd.Series] = field(default_factory=dict)
    # Hexes are named here by H3 index, which outlives a change of area as a label does not.
    to_keep: list[Correction] = field(default_factory=list)
    unmatched: list[Correction] = field(default_factory=list)

    def over(self, column: str, values: Any) -> Any:
        """Those values for each hex, with the corrections in their place."""
        result = np.array(values, dtype=object if column in ("fabric", "quarter") else None)
        if column in self.hex_values:
            result[self.hex_values[column].index] = self.hex_values[column].to_numpy()
        return result

    def notes(self) -> list[Message]:
        places = ", ".join(correction.where for correction in self.unmatched[:3])
        lost = message("district.corrections_unmatched", count=len(self.unmatched), places=places)
        return [lost] if self.unmatched else []


def apply_corrections(
    corrections: Sequence[Correction],
    streets: GeoDataFrame,
    ways: GeoDataFrame,
    hexes: pd.DataFrame,
    grid: HexGrid,
    fabrics: Mapping[str, object],
) -> Corrected:
    """Apply each in turn, so that the last word stands. `hexes` has `h3` and `label`."""
    result = Corrected(streets.copy())
    if not corrections:
        return result
    finder = _Finder(streets, ways, hexes, grid)
    for correction in corrections:
        named = hexes_named(hexes, correction.hex)
        cell = hexes["h3"][named].iloc[0] if correction.hex and named.any() else correction.hex
        result.to_keep.append(replace(correction, hex=cell))
        found = (
            finder.streets_of(correction) if correction.on_streets else finder.hexes_of(correction)
        )
        if not found.any():
            result.unmatched.append(correction)
        elif correction.on_streets:
            _change_streets(result.streets, found, correction.changes)
        else:
            _change_hexes(result.hex_values, found, correction, fabrics)
    return result


def refuse_unmatched(corrected: Corrected) -> None:
    if corrected.unmatched:
        first = corrected.unmatched[0]
        thing = "street" if first.on_streets else "hex"
        raise InputError(
            f"{first.where} matches no {thing} of the district. Check its name, id, label or "
            "position against the district's map."
        )


def _change_streets(streets: GeoDataFrame, found: BoolArray, changes: Mapping[str, Any]) -> None:
    for column in ("structure", "walk", "drive"):
        if column in changes:
            streets.loc[found, column] = changes[column]
    if "structure" in changes:
        streets.loc[found, "tunnel"] = False
    if changes.get("closed"):
        streets.loc[found, ["walk", "drive"]] = False


def _change_hexes(
    values: dict[str, pd.Series],
    found: BoolArray,
    correction: Correction,
    fabrics: Mapping[str, object],
) -> None:
    rows = np.flatnonzero(found)
    for column, value in correction.changes.items():
        new: Any = value
        if column in COUNTS:
            new = whole_shares(float(value), np.ones(len(rows)))
        elif column == "fabric":
            [new] = known_fabrics([str(value)], fabrics, correction.where)
        both = pd.concat([values.get(column), pd.Series(new, index=rows)])
        values[column] = both[~both.index.duplicated(keep="last")]


class _Finder:
    """Finds what a correction is about. Everything that it names must hold at once."""

    def __init__(
        self, streets: GeoDataFrame, ways: GeoDataFrame, hexes: pd.DataFrame, grid: HexGrid
    ) -> None:
        self.hexes, self.grid = hexes, grid
        self.hex, self.way = streets["hex"].to_numpy(), streets["way"].to_numpy()
        self.names = streets["name"].map({name: name_key(name) for name in set(streets["name"])})
        self.osm_ids = ways["osm_ids"].explode()
        self.lines_m = grid.flatten(streets.geometry.to_numpy())

    def streets_of(self, correction: Correction) -> BoolArray:
        found = np.ones(len(self.way), bool)
        if correction.osm_id is not None:
            found &= np.isin(self.way, self.osm_ids.index[self.osm_ids == correction.osm_id])
        if correction.street:
            found &= (self.names == name_key(correction.street)).to_numpy()
        if correction.hex:
            found &= np.isin(self.hex, np.flatnonzero(hexes_named(self.hexes, correction.hex)))
        if correction.geometry is not None:
            found &= self._streets_at(self.grid.flatten(correction.geometry), found)
        return found

    def hexes_of(self, correction: Correction) -> BoolArray:
        found = np.ones(len(self.grid), bool)
        if correction.hex:
            found &= hexes_named(self.hexes, correction.hex)
        if (shape := correction.geometry) is not None:
            centred = shapely.contains_xy(shape, *self.grid.centres.T)
            found &= centred if centred.any() else shapely.intersects(shape, self.grid.polygons)
        return found

    def _streets_at(self, shape_m: Any, among: BoolArray) -> BoolArray:
        """At a point, the nearest street from junction to junction. Under a line or a polygon,
        the segments that it mostly covers or, if there are none, those that it crosses."""
        if shapely.get_dimensions(shape_m) == 0:
            tree = shapely.STRtree(self.lines_m[among])
            points_m = shapely.get_parts(shape_m)
            nearest = tree.query_nearest(points_m, POINT_REACH_M, all_matches=False)[1]
            return np.isin(self.way, self.way[among][nearest])
        is_line = shapely.get_dimensions(shape_m) == 1
        zone = shape_m.buffer(LINE_REACH_M, cap_style="flat") if is_line else shape_m
        near = among & shapely.intersects(zone, self.lines_m)
        inside_m = np.zeros(len(near))
        inside_m[near] = shapely.length(shapely.intersection(zone, self.lines_m[near]))
        covered = inside_m > shapely.length(self.lines_m) / 2
        if is_line:
            # The stub of a side street also lies close to the line, but does not run along it.
            whole_m = group_totals(self.way, shapely.length(self.lines_m))
            covered &= group_totals(self.way, inside_m) > np.minimum(3 * LINE_REACH_M, whole_m / 2)
        return np.asarray(covered if covered.any() else shapely.intersects(shape_m, self.lines_m))
