"""Where a job's results go, and the summary that every job writes."""

import json
import re
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from geopandas import GeoDataFrame, list_layers, read_file

from gisplan.errors import InputError
from gisplan.export.gis.package import GEOPACKAGE
from gisplan.storage.atomic import check_replaceable

SUMMARY_FILE = "summary.json"
SUMMARY_FORMAT = 1


Seconds = dict[str, float | None]  # by stage, for a summary


@dataclass(frozen=True)
class Result:
    """A finished job: its folder, and the content of its `summary.json`."""

    folder: Path
    summary: dict[str, Any]
    geopackage: str = GEOPACKAGE  # its name in the folder

    def layer(self, name: str) -> GeoDataFrame:
        """One layer of the GeoPackage, such as `hexes` or `streets`."""
        package = self.folder / self.geopackage
        names = list(list_layers(package)["name"]) if package.is_file() else []
        if name not in names:
            raise InputError(f"{package} has no layer {name!r}. Choose from: {', '.join(names)}.")
        return read_file(package, layer=name)


def choose_folder(out: Path | None, district: str, job: str) -> Path:
    """`out`, checked before any work starts, or else a fresh name in `outputs/`."""
    if out is not None:
        check_replaceable(out)
        return out
    name = re.sub(r"[^\w-]+", "-", district)
    # The random tail keeps two commands started in the same second apart.
    return Path("outputs") / f"{name}-{job}-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def write_summary(folder: Path, summary: Mapping[str, Any]) -> dict[str, Any]:
    """Write `summary.json` with its format number, and return what it holds."""
    content = {"format": SUMMARY_FORMAT, **summary}
    text = json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False)
    (folder / SUMMARY_FILE).write_text(text + "\n", encoding="utf-8")
    return content
