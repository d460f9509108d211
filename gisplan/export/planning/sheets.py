"""One sheet for each quarter, to print and as a table to edit. The public may see these."""

import re
import unicodedata
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
from geopandas import GeoDataFrame
from pandas import DataFrame, concat

from gisplan.export.frame.page import render_page, write_page
from gisplan.export.gis.tables import write_csv
from gisplan.export.planning import caveats
from gisplan.export.planning.itineraries import NOWHERE
from gisplan.export.planning.phrases import when
from gisplan.export.planning.sketch import Sketcher
from gisplan.export.planning.tables import Tables
from gisplan.language.catalogue import Catalogue

GROUP = ["quarter", "label", "everyone_from", "without_upper_floor_from", "meeting_point"]
# The other warnings are about the planner's counts.
FOR_ALL = ("screening", "no_river", "untimed", "left_out")


def write_sheets(
    folder: Path, tables: Tables, plan: GeoDataFrame, words: Catalogue
) -> list[tuple[str, str]]:
    """Return each quarter with the name of its files."""
    study, hexes = tables.assessment.study, tables.hexes
    peopled = sorted(set(hexes["quarter"][hexes["people"] > 0]))
    public, sketcher = for_the_public(plan, words), Sketcher(tables)
    warnings = [words(each) for each in caveats.warnings(study) if each.key.endswith(FOR_ALL)]
    folder.mkdir()
    sheets = [(quarter, _file_name(number, quarter)) for number, quarter in enumerate(peopled, 1)]
    for quarter, file in sheets:
        rows = public[public["quarter"] == quarter]
        times = ["" if np.isnan(m) else words(when(m, study)) for m in rows["leave_by_min"]]
        records = rows.assign(leave=times).to_dict("records")
        html = render_page(
            "export/planning/sheet.html",
            words,
            title=words("sheet.title", quarter=quarter),
            styles=["export/planning/report.css", "export/planning/sheet.css"],
            district=study.district.name,
            stamp=caveats.stamp(study, words),
            groups=[list(parties) for _, parties in groupby(records, itemgetter(*GROUP))],
            sketch=sketcher.sketch(quarter, rows),
            timed=study.timed,
            warnings=warnings,
            credits=study.district.credits,
        )
        write_page(folder / f"{file}.html", html)
        editable = DataFrame(rows).drop(columns=["geometry", "shelter_confirmed", "shelter_number"])
        write_csv(
            folder / f"{file}.csv",
            editable.rename(columns=lambda name: words(f"assess.field.{name}")),
        )
    return sheets


def for_the_public(plan: GeoDataFrame, words: Catalogue) -> GeoDataFrame:
    """The plan with no trace of any shelter that the user did not supply, nor of the way to it."""
    merged = {
        "people": "sum",
        "seats": "sum",
        "leave_by_min": "min",
        "order_by_min": "min",
        "order_from_mm_h": "min",
    }
    waiting = DataFrame(plan[~plan["shelter_confirmed"]]).groupby(GROUP, as_index=False).agg(merged)
    waiting = waiting.assign(**NOWHERE | {"shelter": words("sheet.no_shelter")})
    rows = concat([plan[plan["shelter_confirmed"]], waiting], ignore_index=True)
    return rows.sort_values([*GROUP, "leave_by_min"], kind="stable")


def _file_name(number: int, quarter: str) -> str:
    """Safe on every system, and never the same for two quarters.

    >>> _file_name(7, "São João / Norte")
    '07-sao-joao-norte'
    """
    plain = unicodedata.normalize("NFKD", quarter).encode("ascii", "ignore").decode().lower()
    return "-".join([f"{number:02}", *re.findall(r"[a-z0-9]+", plain[:40])])
