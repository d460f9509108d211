"""Find a district by name or path, and sum up what it holds."""

from pathlib import Path
from typing import Any

from gisplan.district.model import District
from gisplan.district.resolve import resolve, without_route
from gisplan.district.store import load_district
from gisplan.errors import InputError
from gisplan.language.assumptions import word_assumptions
from gisplan.language.catalogue import Catalogue, catalogue
from gisplan.sources.typed.rulesets import read_rules
from gisplan.workflows.building.sample import SAMPLE, sample_file
from gisplan.workflows.results import SUMMARY_FORMAT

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
        return sample_file()
    for path in (district_path(name), LAYERS / name, Path(name)):
        if _is_file(path):
            return path
    names = ", ".join([SAMPLE, *sorted(file.stem for file in LAYERS.glob("*.gpkg"))])
    raise InputError(
        f"There is no district at {district_path(name)}. Choose from {names}, "
        "or make it with `gisplan build`."
    )


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False


def describe_district(
    name: str | Path = SAMPLE, rules: str | None = None, lang: str = "en"
) -> dict[str, Any]:
    """The summary that `gisplan info` prints."""
    words = catalogue(lang)
    return summarise(resolve(open_district(name), read_rules(rules)), words)


def summarise(district: District, words: Catalogue) -> dict[str, Any]:
    """The figures of a resolved district, where its inputs came from, and what was assumed."""
    hexes, homes, links, sites = district.hexes, district.homes, district.links, district.sites
    stranded = without_route(district).sort_values("population", ascending=False, kind="stable")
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
            "active": int(hexes["population"].sum() - stranded["population"].sum()),
            "without_route": int(stranded["population"].sum()),
            "no_upper_floor": round((homes["population"] * homes["must_leave_share"]).sum()),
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
        **word_assumptions(district.assumptions, words),
        "credits": list(district.credits),
    }
