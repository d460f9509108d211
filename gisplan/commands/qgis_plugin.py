"""`gisplan qgis-plugin`: the zip to install in QGIS."""

from pathlib import Path
from typing import Annotated

from gisplan.workflows.options import option


def qgis_plugin(
    out: Annotated[Path, option("FILE.zip", "Where to write it.")] = Path("gisplan-qgis.zip"),
) -> None:
    """Write the plugin that runs gisplan from QGIS's Processing toolbox.

    It is for QGIS 3.22 and later. Write and install it again when you upgrade gisplan.

    \b
    Example:
      gisplan qgis-plugin --out gisplan-qgis.zip
    """
    from gisplan.workflows.plugin import write_plugin

    write_plugin(out)
    print(f"Wrote {out}")
    print("In QGIS, choose Plugins > Manage and Install Plugins > Install from ZIP.")
