"""The bundled district, built on first use by the same steps as any other."""

from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from gisplan.district.store import is_district, save_district
from gisplan.language.catalogue import catalogue
from gisplan.language.message import message
from gisplan.progress import report
from gisplan.rules.ruleset import Rules
from gisplan.storage import cache

SAMPLE = "sample"


def sample_file() -> Path:
    """Its file in the cache, made if it is not there."""
    rules = Rules()
    # The builder's own source is its version: no change to it can leave a stale sample in use.
    package = Path(__file__).parents[2] / "district"
    code = [Path(__file__), *sorted(package.rglob("*.py")), package / "sample" / "town.toml"]
    builder = [file.read_bytes() for file in code]
    key = cache.content_key(version("gisplan"), *builder, rules.land, rules.sites)
    name = f"sample-{key}.gpkg"
    path = cache.find(name)
    if path is None or not is_district(path):
        with cache.storing(name) as draft:
            _write_sample(draft, rules)
    return cache.find(name) or sample_file()


def _write_sample(path: Path, rules: Rules) -> None:
    # Imported here, since opening a district that is already built needs none of the readers.
    from gisplan.district import sample
    from gisplan.district.assemble import assemble
    from gisplan.export.gis.editing import style_district
    from gisplan.workflows.building.inputs import gather
    from gisplan.workflows.building.request import BuildRequest

    report("Making the sample city, once only")
    # Windows cannot delete a file that a reader or a virus scanner still holds.
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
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
