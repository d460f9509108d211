"""Works as a page shows them: on a season's map, while they are chosen, and in later episodes."""

from typing import Any, get_args

import numpy as np

from gisplan.district.hexes.labels import find_hex, find_quarter
from gisplan.district.model import District
from gisplan.language.catalogue import Catalogue
from gisplan.rules.ruleset import Rules
from gisplan.rules.works import QUARTER_WORKS, Work, WorkKind, Works

KINDS: tuple[WorkKind, ...] = get_args(WorkKind)


def works_data(
    district: District, works: Works, rules: Rules, words: Catalogue
) -> list[dict[str, Any]]:
    """Those that stand in a hex or a quarter."""
    placed = (work for work in works if work.kind in KINDS and work.shape is None)
    return [kind_data(work.kind, rules, words) | _place(district, work, words) for work in placed]


def kind_data(kind: str, rules: Rules, words: Catalogue) -> dict[str, Any]:
    figures = {"mm_h": rules.works.drains_mm_h, "places": rules.works.shelter_places}
    return {
        "kind": kind,
        "title": words(f"season_page.work_kind.{kind}"),
        "effect": words(f"play.works.effect.{kind}", **figures),
    }


def _place(district: District, work: Work, words: Catalogue) -> dict[str, Any]:
    hexes = district.hexes
    if work.kind in QUARTER_WORKS:
        place = find_quarter(district, work.place)
        rows = np.flatnonzero(hexes["quarter"] == place).tolist()
    else:
        rows = [find_hex(district, work.place)]
        place = words("land.hex", label=hexes["label"][rows[0]])
    centres = hexes[["lon", "lat"]].to_numpy()[rows]
    middle = rows[np.hypot(*(centres - centres.mean(axis=0)).T).argmin()]
    return {"place": place, "hexes": rows, "hex": middle}
