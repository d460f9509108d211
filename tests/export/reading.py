"""Open our pages and use them as a reader would."""

import base64
import json
import re
import zlib
from dataclasses import replace
from itertools import cycle

import numpy as np

HOSTILE = "</script><img src=x onerror=alert(1)>{{7*7}}${x}<!--`\\'\"&amp;"
PICTURE = """() => [...document.querySelectorAll("canvas.sheet")].map((canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const pixels = new Int32Array(data.buffer);
  let sum = 0;
  for (let i = 0; i < pixels.length; i++) sum = (Math.imul(31, sum) + pixels[i]) | 0;
  return sum;
})"""


def open_page(page, path):
    page.goto(path.as_uri())
    page.wait_for_function("document.body.dataset.ready")
    return page


def with_hostile_names(district):
    """The district with HOSTILE in every name that a user or a mapper can choose."""
    return replace(
        district,
        name=HOSTILE,
        hexes=district.hexes.assign(quarter=HOSTILE),
        links=district.links.assign(name=HOSTILE),
        streets=district.streets.assign(name=HOSTILE),
        sites=district.sites.assign(name=HOSTILE),
        backdrop=district.backdrop.assign(name=HOSTILE),
        credits=(HOSTILE,),
    )


def click_place(page, lon, lat):
    """Click with the mouse, close up, and return the popup's text."""
    page.evaluate(
        "at => void gisplanView.map.closePopup().setView(at, 17, {animate: false})", [lat, lon]
    )
    page.click(".folium-map")
    return page.inner_text(".leaflet-popup-content")


def taps(page, selector):
    """A function that taps each end of a button in turn, since a double tap counts once."""
    ends = cycle((0.1, 0.9))

    def tap():
        box = page.locator(selector).bounding_box()
        page.tap(selector, position={"x": next(ends) * box["width"], "y": box["height"] / 2})

    return tap


def picture(page):
    """What the map's canvases hold, as a digest for each."""
    return page.evaluate(PICTURE)


def unpack(text):
    """What `packing.js` makes of packed text."""

    def inflate(found):
        if "packed" not in found:
            return found
        raw = zlib.decompress(base64.b64decode(found["bytes"]))
        return np.frombuffer(raw, f"<{found['packed']}").reshape(found["shape"])

    return json.loads(text, object_hook=inflate)


def page_data(path):
    """The data that a page hands to its script."""
    return unpack(re.search(r'id="page-content">(.*?)</script>', path.read_text("utf-8"))[1])[
        "data"
    ]
