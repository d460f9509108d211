"""Install gisplan as a newcomer would, outside the checkout, and check that it runs and plays.

The wheel is installed read-only under a path with spaces and accents. The install from a git URL
takes the committed code, and must hold the same files.
"""

import json
import os
import re
import stat
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path
from zipfile import ZipFile

ROOT = Path(__file__).resolve().parent.parent
UV = os.environ.get("UV", "uv")  # `uv run` sets it
SCRIPTS = "Scripts" if os.name == "nt" else "bin"


def uv(*args: str | Path) -> None:
    subprocess.run([UV, "--quiet", *args], check=True)


def files_in(package: Path) -> dict[str, int]:
    """Names and modification times."""
    found = (path for path in package.rglob("*") if path.is_file())
    return {path.relative_to(package).as_posix(): path.stat().st_mtime_ns for path in found}


def check_run(command: Path, folder: Path, env: dict[str, str]) -> None:
    printed = subprocess.check_output([command, "run", "--json"], cwd=folder, env=env)
    assert json.loads(printed)["people"]["saved"] > 0
    (results,) = (folder / "outputs").iterdir()
    assert len(list(results.glob("turns/*.html"))) == 25


def check_play(command: Path, folder: Path, env: dict[str, str]) -> None:
    arguments = [command, "play", "--no-browser", "--port", "0"]
    with subprocess.Popen(arguments, cwd=folder, env=env, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            found = (re.search(rb"http://127\.0\.0\.1:\S+", line) for line in server.stdout)
            address = next(filter(None, found))[0].decode()
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b"Valmere" in direct.open(address, timeout=120).read()
        finally:
            server.kill()


def check_plugin(command: Path, folder: Path, env: dict[str, str]) -> None:
    subprocess.run([command, "qgis-plugin", "--out", "plugin.zip"], cwd=folder, env=env, check=True)
    with ZipFile(folder / "plugin.zip") as archive:
        names = {Path(name).name for name in archive.namelist()}
        described = json.loads(archive.read("gisplan_processing/commands.json"))
    sources = {file.name for file in (ROOT / "gisplan" / "qgis_plugin").glob("*.*")}
    assert names == sources | {"commands.json"}, f"the plugin has {names}"
    assert Path(described["program"]).parent.samefile(command.parent)


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="gisplan été ") as scratch:
        home = Path(scratch)
        venv, work = home / "install à part", home / "mes données"
        work.mkdir()
        uv("build", "--wheel", "--out-dir", home, ROOT)
        uv("venv", "--python", sys.executable, venv)
        uv("pip", "install", "--python", venv, "--compile-bytecode", *home.glob("*.whl"))
        package = next(venv.rglob("gisplan/py.typed")).parent
        before = files_in(package)
        for name in before:
            (package / name).chmod(stat.S_IREAD)

        env = os.environ | {"GISPLAN_CACHE": str(home / "cache vidé")}
        check_run(venv / SCRIPTS / "gisplan", work, env)
        check_play(venv / SCRIPTS / "gisplan", work, env)
        check_plugin(venv / SCRIPTS / "gisplan", work, env)
        assert files_in(package) == before, "gisplan wrote into its own install"

        from_git = home / "from git"
        uv("pip", "install", "--no-deps", "--target", from_git, f"git+{ROOT.as_uri()}")
        missing = {name for name in before if "__pycache__" not in name}
        missing -= files_in(from_git / "gisplan").keys()
        assert not missing, f"the git install lacks {missing}"
    print("The wheel runs and plays.")


if __name__ == "__main__":
    main()
