"""Fixtures for the whole suite."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("GISPLAN_DATA") or ROOT.parent / "shared" / "data")

# Kept between runs, so that kernels are compiled once; never the user's own cache.
os.environ.setdefault("GISPLAN_CACHE", str(ROOT / ".test_cache"))

settings.register_profile(
    "quick", max_examples=40, derandomize=True, deadline=None, suppress_health_check=HealthCheck
)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _no_real_service():
    """Every source is off, unless a test points it at a server of its own."""
    from gisplan.sources.downloads.catalogue import CATALOGUE

    with pytest.MonkeyPatch.context() as patch:
        for service in CATALOGUE.values():
            patch.setenv(service.variable, "off")
        yield


def missing_tool(reason):
    """Skip, except in CI, which installs every tool and must not pass without one."""
    if os.environ.get("GISPLAN_REQUIRE_TOOLS"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def data():
    """The folder of real towns and storms, which is not part of the project."""
    if not DATA.is_dir():
        pytest.skip(f"the real data in {DATA} is absent; set GISPLAN_DATA")
    return DATA


@pytest.fixture(scope="session")
def sample():
    from gisplan.workflows.districts import open_district

    return open_district("sample")


@pytest.fixture(scope="session")
def porto_alegre_file(data, tmp_path_factory):
    from gisplan.commands import main

    folder = tmp_path_factory.getbasetemp()
    # Parallel workers share the folder above their own, so one of them builds for all.
    town = data / "porto-alegre"
    path = (folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder) / "poa.gpkg"
    if path.exists():
        return path
    inputs = {"osm": "streets.osm.pbf", "dem": "elevation.tif", "population": "population.csv"}
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["build", str(path), "--offline", *(f"--{k}={town / v}" for k, v in inputs.items())])
    return path


@pytest.fixture(scope="session")
def porto_alegre(porto_alegre_file):
    from gisplan.workflows.districts import open_district

    return open_district(porto_alegre_file)


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def gisplan(capsys, tmp_path, monkeypatch):
    """Run the command line in this process, in an empty working directory."""
    from gisplan.commands import main

    monkeypatch.chdir(tmp_path)

    def run(*args):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(arg) for arg in args])
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    # The headless shell has no window to draw, so a page costs half as much.
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    executable = next(filter(None, map(shutil.which, names)), None)
    if not executable:
        missing_tool("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        chromium = playwright.chromium.launch(executable_path=executable, args=quiet)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A page with no network beyond loopback. Asking for more, or any script error, fails."""
    context = browser.new_context(viewport={"width": 1360, "height": 860})
    faults = []

    def refuse(route):
        faults.append(f"asked the network for {route.request.url}")
        route.abort()

    context.route(lambda url: url.startswith("http") and "//127.0.0.1" not in url[:18], refuse)
    tab = context.new_page()
    tab.on("pageerror", lambda error: faults.append(str(error)))
    tab.on("console", lambda line: line.type == "error" and faults.append(line.text))
    yield tab
    context.close()
    assert faults == []
