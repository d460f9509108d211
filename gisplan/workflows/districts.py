"""Find and open districts, and say what is in one."""

from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from gisplan.district.model import District
from gisplan.district.resolve import resolve, without_route
from gisplan.district.store import is_district, load_district, save_district
from gisplan.errors import InputError
from gisplan.language.catalogue import Catalogue, catalogue
from gisplan.language.message import message
from gisplan.progress import report
from gisplan.rules.ruleset import Rules
from gisplan.sources.rulesets import read_rules
from gisplan.storage import cache
from gisplan.workflows.results import SUMMARY_FORMAT

SAMPLE = "sample"
LAYERS = Path("layers")


def district_path(name: str | Path) -> Path:
    """Where a district is kept: a bare name means `layers/NAME.gpkg`."""
    path = Path(name)
    if path.suffix.lower() == ".gpkg":
        return path
    file = f"{path.name}.gpkg"
    return LAYERS / file if len(path.parts) == 1 else path.parent / file


def open_district(name: str | Path = SAMPLE) -> District:
    """A district by name or path. `sample` is built on first use."""
    return load_district(district_file(name))


def district_file(name: str | Path = SAMPLE) -> Path:
    """The file of a district that exists. The sample's is in the cache."""
    if str(name) == SAMPLE:
        return _sample_file()
    for path in (district_path(name), LAYERS / name, Path(name)):
        if _is_file(path):
            return path
    names = ", ".join([SAMPLE, *sorted(file.stem for file in LAYERS.glob("*.gpkg"))])
    raise InputError(
        f"There is no district at {district_path(name)}. Choose from {names}, "
        "or make it with `gisplan build`."
    )


def describe_district(
    name: str | Path = SAMPLE, rules: str | None = None, lang: str = "en"
) -> dict[str, Any]:
    """The summary that `gisplan info` prints."""
    words = catalogue(lang)
    return summarise(resolve(open_district(name), read_rules(rules)), words)


def summarise(district: District, words: Catalogue) -> dict[str, Any]:
    """The figures of a resolved district, where its inputs came from, and what was assumed."""
    hexes, links, sites = district.hexes, district.links, district.sites
    stranded = without_route(hexes).sort_values("population", ascending=False, kind="stable")
    passable = links[links["link_class"] > 0]
    on_board = district.streets[district.streets["hex"] >= 0]
    return {
        "format": SUMMARY_FORMAT,
        "name": district.name,
        "fictional": district.fictional,
        "resolution": district.resolution,
        "bounds": hexes.total_bounds.round(5).tolist(),
        "hexes": len(hexes),
        "active_hexes": int(hexes["active"].sum()),
        "people": {
            "source": district.source_population,
            "board": int(hexes["population"].sum()),
            "active": int(hexes["population"][hexes["active"]].sum()),
            "without_route": int(stranded["population"].sum()),
            "must_leave": round((hexes["population"] * hexes["must_leave_share"]).sum()),
        },
        "without_route": stranded[["label", "h3", "quarter", "population"]].to_dict("records"),
        "fabrics": hexes["fabric"].value_counts().to_dict(),
        "quarters": hexes.groupby("quarter")["population"].sum().to_dict(),
        "links": {str(n): int((links["link_class"] == n).sum()) for n in (4, 3, 2, 1, 0)},
        "bridges": int((passable["structure"] == "bridge").sum()),
        "underpasses": int((passable["structure"] == "underpass").sum()),
        "street_km": round(on_board["length_m"].sum() / 1000, 1),
        "sites": sites["kind"].value_counts().to_dict(),
        "shelter_places": int(sites["capacity"][sites["kind"] == "shelter"].sum()),
        "terrain_cell_m": district.terrain.cell_m,
        "origins": {key: words(origin) for key, origin in district.origins.items()},
        "assumptions": [words(assumption) for assumption in district.assumptions],
        "credits": list(district.credits),
    }


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False


def _sample_file() -> Path:
    rules = Rules()
    # The builder's own source is its version: no change to it can leave a stale sample in use.
    package = Path(__file__).parents[1] / "district"
    code = [Path(__file__), *sorted(package.glob("*.py")), *sorted(package.glob("sample/*.*"))]
    builder = [file.read_bytes() for file in code]
    key = cache.content_key(version("gisplan"), *builder, rules.land, rules.sites)
    name = f"sample-{key}.gpkg"
    path = cache.find(name)
    if path is None or not is_district(path):
        with cache.storing(name) as draft:
            _write_sample(draft, rules)
    return cache.find(name) or _sample_file()


def _write_sample(path: Path, rules: Rules) -> None:
    # Imported here, since opening a district that is already built needs none of the readers.
    from gisplan.district import sample
    from gisplan.district.assemble import assemble
    from gisplan.export.gis.district import style_district
    from gisplan.workflows.materials import BuildRequest, gather

    report("Making the sample city, once only")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        sample.write_sources(folder)
        request = BuildRequest(
            SAMPLE,
            osm=folder / "streets.osm.pbf",
            dem=[folder / "elevation.tif"],
            population=folder / "population.csv",
            sites=folder / "sites.csv",
            idf=folder / "idf.csv",
            cell_size=sample.CELL_M,
            offline=True,
        )
        district = assemble(gather(request, sample.NAME), rules)
    assumptions = (message("district.fictional", name=district.name), *district.assumptions)
    district = replace(district, fictional=True, credits=(), assumptions=assumptions)
    save_district(district, path)
    style_district(path, district, catalogue())
