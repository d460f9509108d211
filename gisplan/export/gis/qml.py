"""QGIS's XML, written without QGIS: a layer's style here, and the templates that projects share."""

import re
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gisplan.export.gis.layers import Layer
from gisplan.export.gis.styles import Fill, Line
from gisplan.language.catalogue import Catalogue

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def layer_style(layer: Layer, words: Catalogue) -> str:
    """The layer's symbols, labels, aliases and time settings, as a QML document."""
    return render("style.qml", layer=layer, words=words)


def render(template: str, **values: Any) -> str:
    return NOT_XML.sub(" ", _templates().get_template(template).render(values))


def rgba(colour: str) -> str:
    """A colour as every version of QGIS reads it.

    >>> rgba("#ff8000"), rgba("#00000080")
    ('255,128,0,255', '0,0,0,128')
    """
    return ",".join(map(str, bytes.fromhex(colour[1:].ljust(8, "f"))))


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["rgba"] = rgba
    templates.tests["fill"] = lambda symbol: isinstance(symbol, Fill)
    templates.tests["line"] = lambda symbol: isinstance(symbol, Line)
    return templates
