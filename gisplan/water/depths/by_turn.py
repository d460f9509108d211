"""From the ground depth on streets to what people meet on streets, links, hexes and sites."""

from dataclasses import replace

import numpy as np
import shapely
from scipy import ndimage
from scipy.sparse import csr_array

from gisplan.arrays import BoolArray, FloatArray, IntArray
from gisplan.district.hexes.labels import find_hex
from gisplan.district.model import OFF_BOARD, District
from gisplan.district.streets.networks import networks
from gisplan.rules.ruleset import Rules
from gisplan.rules.works import Works
from gisplan.sources.geometry.crs import METRES_PER_DEGREE
from gisplan.water.depths.bottlenecks import link_depths
from gisplan.water.depths.readings import WALKABLE_M2_S, Readings
from gisplan.water.depths.streets import off_the_ground
from gisplan.water.depths.turns import turn_ends_min
from gisplan.water.flood import Depths, Flood

DIP_M = 0.5  # a fine DEM shows an underpass if the road lies this far below the ground around it
DIP_RADIUS_M = 40


def water_class(depth_m: FloatArray | float, rules: Rules) -> IntArray:
    """The class, 0 to 4, of each depth. An unknown depth gives 0.

    >>> water_class(np.array([0.1, 0.15, 0.3, 0.5, 0.7, 0.71, np.nan]), Rules()).tolist()
    [0, 1, 2, 3, 3, 4, 0]
    """
    water, depth = rules.water, np.asarray(depth_m, np.float32)
    passed = [depth > water.hostile_m, *(depth >= limit_m for limit_m in water.limits_m[:-1])]
    return np.asarray(np.sum(passed, axis=0, dtype=np.int8))


def read_depths(
    district: District, flood: Flood, rules: Rules, works: Works = (), least_m: float = 0.0
) -> Depths:
    """Depths at the end of each turn, on a district that is resolved with the same works.

    Links that never get deeper than `least_m` may be given as dry.
    """
    minutes, street_m = turn_ends_min(rules.clock), street_water(district, flood, rules, works)
    # A shelter that works add has no place of its own, and stands on its street.
    site_m = flood.readings.streets.of(district.sites["street"].to_numpy(np.int64)).at(minutes)
    own_m = flood.readings.sites.at(minutes)[:, : site_m.shape[1]]
    site_m[:, : own_m.shape[1]] = own_m
    hex_m = _hex_depths(district, flood.readings, minutes)
    wading_m = _with_currents(street_m, flood, rules)
    return Depths(
        street_m=street_m,
        link_m=link_depths(district, wading_m, "walk", least_m),
        link_drive_m=link_depths(district, street_m, "drive", least_m),
        hex_m=hex_m,
        site_m=site_m,
    )


def street_water(district: District, flood: Flood, rules: Rules, works: Works = ()) -> FloatArray:
    """The depth on each street at each turn, after structures and the works that raise it."""
    street_m = flood.street_ground_m(turn_ends_min(rules.clock))
    street_m *= ground_depth_factors(district, rules)
    raised = raised_underpasses(district, works)
    street_m[:, raised] = one_class_lower(street_m[:, raised], rules)
    return street_m


def _with_currents(street_m: FloatArray, flood: Flood, rules: Rules) -> FloatArray:
    """For walkers, a current that sweeps them away counts as the depth that blocks them."""
    readings, minutes = flood.readings, turn_ends_min(rules.clock)
    if readings.flows is None or not len(stretches := readings.swift[0]):
        return street_m
    flows_m2_s = readings.flows.of(readings.probes.stretches[stretches]).at(minutes)
    turn, stretch = np.nonzero(flows_m2_s >= np.float32(WALKABLE_M2_S))
    swept = np.zeros(street_m.shape, bool)
    swept[turn, readings.probes.street[stretches[stretch]]] = True
    swept &= street_m >= flood.street_ground_m(minutes)  # a bridge stands above the current
    return np.where(swept, np.maximum(street_m, np.float32(rules.water.blocking_m)), street_m)


def raised_underpasses(district: District, works: Works) -> BoolArray:
    """By street."""
    streets = district.streets
    hexes = [find_hex(district, work.place) for work in works if work.kind == "underpass"]
    raised = np.isin(streets["hex"], hexes)
    raised[raised] = streets["structure"][raised] == "underpass"
    return raised


def ground_depth_factors(district: District, rules: Rules) -> FloatArray:
    """For each street, the depth that a traveller meets over the depth on the ground."""
    structure = district.streets["structure"].to_numpy()
    underpass = structure == "underpass"
    factor = np.ones(len(structure), np.float32)
    factor[structure == "bridge"] = rules.water.bridge_factor
    factor[underpass & ~_shown_in_dem(district, underpass)] = rules.water.underpass_factor
    return factor


def one_class_lower(depth_m: FloatArray, rules: Rules) -> FloatArray:
    """The depth in a raised underpass: each class starts where the next one did.

    >>> one_class_lower(np.array([0.1, 0.3, 0.5, 1.0]), Rules()).round(2).tolist()
    [0.0, 0.15, 0.3, 0.8]
    """
    water = rules.water
    lowered_m = np.interp(depth_m, water.limits_m, [0, *water.limits_m[:-1]])
    return np.asarray(lowered_m + np.maximum(depth_m - water.hostile_m, 0))


def _shown_in_dem(district: District, underpass: BoolArray) -> BoolArray:
    """Underpasses whose dip the DEM already has, so that the solver has filled it."""
    terrain, streets = district.terrain, district.streets
    shown = np.zeros(len(streets), bool)
    if not terrain.fine or not underpass.any():
        return shown
    lines = shapely.segmentize(
        streets.geometry.values[underpass], terrain.cell_m / METRES_PER_DEGREE
    )
    lon_lat, line = shapely.get_coordinates(lines, return_index=True)
    centres = np.array(terrain.to_grid(*lon_lat.T)) - 0.5
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    circle = np.array([np.sin(angles), np.cos(angles)]) * DIP_RADIUS_M / terrain.cell_m
    road_m, around_m = (
        ndimage.map_coordinates(terrain.ground_m, places, order=0, cval=np.nan)
        for places in (centres, centres[:, :, None] + circle[:, None, :])
    )
    dips = np.median(around_m, axis=1) - road_m >= DIP_M
    # One underpass may be several segments, of which only the middle one dips.
    whole = networks(streets, underpass)
    return np.isin(whole, whole[np.flatnonzero(underpass)[line[dips]]])


def _hex_depths(district: District, readings: Readings, minutes: FloatArray) -> FloatArray:
    """The mean depth at people's homes; where nobody lives, the mean along the streets.

    It is unknown if it is for most of them.
    """
    streets, homes = district.streets, district.homes
    # Length only tells where nobody lives, and a bridge only where there is nothing else.
    by_length = streets["length_m"].to_numpy(float) * np.where(off_the_ground(streets), 1e-12, 1e-8)
    total, known, whole = np.zeros((3, len(district.hexes), len(minutes)))
    for levels, hexes, weight in (
        (readings.homes, homes["hex"].to_numpy(), homes["population"].to_numpy(float)),
        (readings.streets, streets["hex"].to_numpy(), by_length),
    ):
        rows, columns = np.flatnonzero(hexes != OFF_BOARD), levels.depth_m.shape[1]
        by_hex = csr_array(
            (weight[rows], (hexes[rows], levels.column[rows])), (len(total), columns)
        )
        depth_m = replace(levels, column=np.arange(columns)).at(minutes).T
        total, known = total + by_hex @ np.nan_to_num(depth_m), known + by_hex @ ~np.isnan(depth_m)
        whole += by_hex.sum(axis=1)[:, None]
    return np.asarray(total / np.where(2 * known > whole, known, np.nan), np.float32).T.copy()
