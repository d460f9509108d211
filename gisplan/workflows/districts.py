"""Find and open districts."""

from pathlib import Path

from gisplan.district.model import District
from gisplan.district.store import load_district
from gisplan.errors import InputError
from gisplan.workflows.building.sample import SAMPLE, sample_file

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
