"""Write every paper of an assessment."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from geopandas import GeoDataFrame

from gisplan.export.planning.assessment.tables import Tables
from gisplan.export.planning.papers.mayor import write_mayor
from gisplan.export.planning.papers.police import write_police
from gisplan.export.planning.papers.press import Link, Press
from gisplan.export.planning.papers.sheets import write_sheets
from gisplan.export.planning.papers.shelters import write_shelters
from gisplan.export.planning.papers.transport import write_rescue, write_transport
from gisplan.language.catalogue import Catalogue


@dataclass(frozen=True)
class Papers:
    """Links to the papers that were written, for the report."""

    services: list[Link]
    shelters: list[Link]
    sheets: list[Link]


def write_papers(
    folder: Path,
    tables: Tables,
    plan: GeoDataFrame,
    blocks: GeoDataFrame,
    words: Catalogue,
    summary: Mapping[str, Any],
) -> Papers:
    """`sheets/` is for the public, and `papers/` for the services."""
    press = Press(folder, tables, words)
    services = [
        write_mayor(press, plan, summary),
        *write_police(press, blocks),
        write_transport(press, plan),
        *write_rescue(press, plan),
    ]
    return Papers(services, write_shelters(press, plan), write_sheets(press, plan))
