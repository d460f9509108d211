"""Render a page: one file that holds its styles, scripts, data and Folium map."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import folium
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from gisplan.export import palette
from gisplan.export.frame.basemap import Basemap
from gisplan.export.frame.packing import pack
from gisplan.export.frame.projection import Projection
from gisplan.export.frame.scripts import PACKAGE, asset, import_map, leaflet_file
from gisplan.language.catalogue import Catalogue

TEMPLATES = Environment(
    loader=FileSystemLoader(PACKAGE),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.globals["palette"] = palette.for_pages()


def render_page(
    template: str,
    words: Catalogue,
    *,
    title: str,
    basemap: Basemap | None = None,
    script: str | None = None,
    data: Mapping[str, Any] | None = None,
    wording: Sequence[str] = (),
    styles: Sequence[str] = (),
    **context: Any,
) -> str:
    """Fill a template that extends `export/frame/templates/page.html`.

    Templates, the `script` module and extra `styles` are named from the top of the package. The
    script gets `data`, and the catalogue's entries under the prefixes in `wording`. The template
    gets `context`, `palette`, and the catalogue as `t`.
    """
    content = {
        "locale": str(words.locale).replace("_", "-"),
        "wording": words.section("frame", "land", *wording),
        "palette": palette.for_pages(),
        "data": data or {},
    }
    frame = {
        "styles": [Markup(asset(name)) for name in ("export/frame/templates/page.css", *styles)],
        "script": script,
        "imports": Markup(pack({"imports": import_map(script)})) if script else None,
        "content": Markup(pack(content)) if script else None,
        "map": basemap and _map_parts(basemap),
    }
    return TEMPLATES.get_template(template).render(t=words, title=title, frame=frame, **context)


def write_page(path: Path, html: str) -> None:
    """Write a page as UTF-8, with the same line ends on every system."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(html.encode("utf-8", "replace"))


def _map_parts(basemap: Basemap) -> dict[str, Any]:
    element, script = _folium_map(basemap.projection)
    return {
        "element": element,
        "script": script,
        "leaflet": Markup(leaflet_file("leaflet.js")),
        "styles": Markup(leaflet_file("leaflet.css") + asset("export/frame/templates/map.css")),
        "base": Markup(basemap.packed),
        "online": not basemap.fictional,
        "credits": basemap.credits,
    }


@cache
def _folium_map(projection: Projection) -> tuple[Markup, Markup]:
    """Folium's element and script. No name goes through Folium, which would run it as a template.

    The ids are fixed so that a page is the same every time, and so that `view.js` finds the map.
    """
    chart = folium.Map(
        (projection.lat, projection.lon),
        tiles=None,
        zoom_start=13,
        zoom_control=False,
        zoom_snap=0,
        fade_animation=False,
    )
    chart._id = "district"
    figure = chart.get_root()
    assert isinstance(figure, folium.Figure)
    figure.render()
    return Markup(figure.html.render()), Markup(figure.script.render())
