"""The solver's accuracy: analytic cases, real floods, hard ground, and Landlab.

Prints the tables of docs/water.md. Landlab runs four times, so this takes several minutes.
"""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rasterio

from benchmarks import peer, water_cases
from benchmarks.measure import build_porto_alegre, measure
from benchmarks.water import conditioned_heights, critical_success, solve
from gisplan.arrays import FloatArray
from gisplan.district.model import District
from gisplan.rules.ruleset import Rules
from gisplan.water.depths.bottlenecks import link_depths
from gisplan.water.depths.readings import Readings, terrain_probes
from gisplan.water.depths.series import DepthSeries
from gisplan.water.solver.basin import open_basin
from gisplan.workflows.districts import open_district

WATER = Rules().water
DEPTHS_M = WATER.limits_m
STEEP_TOWNS = {
    "Moroni": (
        "--osm=moroni/comoros.osm.pbf",
        "--dem=moroni/S12E043.SRTMGL1.hgt.zip",
        "--bbox=43.225,-11.745,43.285,-11.665",
    ),
    "Monaco": ("--osm=monaco/monaco.osm.pbf", "--dem=monaco/N43E007.hgt.zip"),
}


def main() -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        analytic()
        surveyed(folder)
        build_porto_alegre(folder)
        may_2024(folder)
        porto_alegre = open_district(folder / "layers" / "poa.gpkg")
        towns = {town: _build(folder, town) for town in STEEP_TOWNS}
        hard_ground({**towns, "Porto Alegre": porto_alegre})
        beside_landlab(porto_alegre)


def analytic() -> None:
    print(f"Lake at rest: greatest change {water_cases.lake_at_rest():.1e} m")
    print("Tilted plane: hydrograph {:.1%}, profile {:.1%}".format(*water_cases.tilted_plane()))
    print(f"Test 4: errors of {(1000 * water_cases.plain_test_4()).round(1)} mm")
    for rain in (False, True):
        error_m = water_cases.macdonald(peer.DATA, rain)
        rms_m, worst_m = np.sqrt(np.mean(error_m**2)), np.abs(error_m).max()
        print(f"MacDonald, rain {rain}: RMS {rms_m:.3f} m, worst {worst_m:.3f} m")


def surveyed(folder: Path) -> None:
    levels_m = water_cases.merewether(peer.DATA, folder)
    errors_m = levels_m[["tuflow", "peak", "final"]].sub(levels_m["surveyed"], axis=0)
    print(f"\nMerewether\n{levels_m.round(2)}")
    print(f"worst {errors_m.abs().max().astype(float).round(3).to_dict()}")
    print(f"RMS {((errors_m**2).mean() ** 0.5).astype(float).round(3).to_dict()}")
    print(f"\nBuscot: {water_cases.buscot(peer.DATA)}")


def may_2024(folder: Path) -> None:
    """Five days of the lake's level on the district built in `folder`, as a user would run it."""
    level_m = water_cases.lake_level_2024(peer.DATA)
    table = np.c_[level_m.minutes, level_m.values]
    np.savetxt(folder / "lake.csv", table, "%g", ",", header="minutes,level_m", comments="")
    measure(folder, "water", "poa", "--level=lake.csv", "--hours=120", "--out=may")
    outline = peer.DATA / "porto-alegre" / "may-2024" / "flooded.geojson"
    scores = measure(folder, "verify", "may", f"--observed={outline}", "--out=scores").summary
    print(f"\nPorto Alegre, May 2024: {scores}")


def hard_ground(districts: dict[str, District]) -> None:
    grounds = {name: conditioned_heights(district) for name, district in districts.items()}
    grounds["Level plain"] = np.full((200, 200), 10, np.float32)
    print("\n| Ground | Rain | Deepest (m) | Swing (mm) | Least depth (m) | Mass error |")
    for name, bed_m in grounds.items():
        for hours in (2, 24):
            found = water_cases.stress(open_basin(bed_m, peer.CELL_M, peer.MANNING_N), 300, hours)
            print(
                f"| {name} | 300 mm in {hours} h | {found['deepest_m']:.2f} "
                f"| {found['swing_m'] * 1000:.1f} | {found['least_m']:g} "
                f"| {found['mass_error']:.0e} |"
            )


def beside_landlab(district: District) -> None:
    print("\n| Terrain | Rain | CSI of cells | CSI of links | Same cut turn | Mean error (min) |")
    terrain = district.terrain
    with rasterio.open(peer.BENCHMARK_DEM) as dem:
        heights_m = peer.benchmark_heights()
        raw = replace(
            terrain, ground_m=heights_m, bed_m=heights_m, open_water=np.isnan(heights_m),
            transform=dem.transform, crs=dem.crs.to_string(),
        )  # fmt: skip
    for name, ground in ("Raw", raw), ("Conditioned", terrain):
        town = replace(district, terrain=ground)
        bed_m = conditioned_heights(town)
        for rain_mm in (30, 70):
            ours, theirs = solve(bed_m, rain_mm), peer.run_landlab(bed_m, rain_mm)
            links_m = [_link_depths(town, answer.depth_m) for answer in (ours, theirs)]
            cells = _scores(ours.peak_m, theirs.peak_m)
            links = _scores(*(link_m.max(axis=0) for link_m in links_m))
            cut = np.array(links_m) >= WATER.blocking_m
            apart = np.abs(np.diff(cut.argmax(axis=1), axis=0)[0])[cut.any(axis=1).all(axis=0)]
            print(
                f"| {name} | {rain_mm} mm | {cells} | {links} | {np.mean(apart == 0):.1%} "
                f"| {apart.mean() * peer.TURN_S / 60:.2f} |"
            )


def _link_depths(district: District, depth_m: FloatArray) -> FloatArray:
    carved_m = district.terrain.ground_m - district.terrain.bed_m
    probes = terrain_probes(district, ~district.terrain.open_water)
    watched_m = np.array([probes.read(band) for band in (depth_m - carved_m).clip(0)])
    turns = np.arange(len(depth_m), dtype=float)
    streets = Readings(probes, DepthSeries.compact(turns, watched_m)).streets
    return link_depths(district, streets.at(turns), "walk")


def _scores(ours_m: FloatArray, theirs_m: FloatArray) -> str:
    return ", ".join(f"{critical_success(ours_m, theirs_m, depth_m):.3f}" for depth_m in DEPTHS_M)


def _build(folder: Path, town: str) -> District:
    flags = (
        flag if "bbox" in flag else flag.replace("=", f"={peer.DATA}/")
        for flag in STEEP_TOWNS[town]
    )
    measure(folder, "build", town, "--offline", *flags)
    return open_district(folder / "layers" / f"{town}.gpkg")


if __name__ == "__main__":
    main()
