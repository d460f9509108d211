"""One small town, built and run once through the command line, and real QGIS to open it."""

import pytest

from gisplan.commands import main
from tests.towns import flags, write_town

collect_ignore = ["in_qgis.py"]  # only QGIS's own Python can import it

HOSTILE_NAME = '=1+1 <b>&"{{7*7}}" l\'été'


def command(*args):
    with pytest.raises(SystemExit, match=r"^0$"):
        main([str(arg) for arg in args])


@pytest.fixture(scope="session")
def town_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("town")
    sites = [("shelter", HOSTILE_NAME, 900, 0, 900), ("shelter", "South hall", 900, 0, -900)]
    files = write_town(folder, terrain="bowl", barrier="railway", fabric="old_town", sites=sites)
    command("build", folder / "R&D (town).gpkg", *flags(files))
    return folder / "R&D (town).gpkg"


@pytest.fixture(scope="session")
def run_folder(town_file):
    out = town_file.parent / "run"
    storm = "--storm=120mm/2h", "--start=23:00", "--day=sun"
    command("run", town_file, *storm, "--player=blanket", "--no-maps", "--out", out)
    return out
