"""Pointing at the board in a browser."""

PLACE = "hex => gisplanView.map.latLngToContainerPoint(gisplanView.hexLatLng(hex))"


def click_hex(page, place):
    point = page.evaluate(PLACE, int(place))
    page.click(".folium-map", position={"x": point["x"], "y": point["y"]})
