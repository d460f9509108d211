"""The colours of every map, chart and GIS style.

Water is always blue and darkens with depth. Danger is vermilion and safety bluish green, after
Okabe and Ito's palette for colour-blind readers; marks that differ in hue differ in shape too.
"""

INK = "#1d2329"
MUTED = "#5f6a72"
PAPER = "#ffffff"
ACCENT = "#0b5cad"

BASE = {
    "outside": "#efede8",
    "land": "#fbfaf7",
    "water": "#d3dde2",
    "shore": "#b4c4cc",
    "park": "#e6ecdc",
    "railway": "#9b978f",
    "street": "#cfcbc3",
    "main_street": "#b3aea4",
    "unseen": "#a39d90",
    "grid": "#bdb8ae",
}
UNKNOWN = "#8f8a82"

# By water class, from clear to hostile.
WATER = ("#f3f8fb", "#b5d9f0", "#62abdf", "#2079cc", "#08429e")
FLOODED_STREET = ("#cfcbc3", "#6cb4e4", "#1f7fd0", "#0c4fa3", "#06225a")
SPEED = ("#e7e1ef", "#c994c7", "#df65b0", "#ce1256", "#67001f")
HAZARD = ("#b5d9f0", "#f5e27a", "#f0b03a", "#e0701f", "#b02a18", "#4a0d2b")  # H1 to H6
# By link class, from none to expressway.
ROAD = ("#6b4a2b", "#b8b0a2", "#b39a4d", "#8a5a83", "#33302c")
BAR = {"walkers": "#f09a1a", "vehicles": "#c4161c", "barrier": "#6b4a2b"}
STRUCTURE = {"road": "#b3aea4", "bridge": "#0b5cad", "underpass": "#c8401a"}

CONDITIONING = {"carved": "#7b3fb8", "raised": "#b26f3c", "outlet": "#62abdf", "unknown": UNKNOWN}

DEFENCE = "#6b4a2b"
DANGER = "#c8401a"
SAFE = "#00876c"
SAFE_FILL = "#a5e0c9"
ROUTE = "#1b5446"
VERDICT = {"empty": "#e4e6ee", "right": "#4fb99a", "missed": "#a8300f", "needless": "#f2d27a"}
FORECAST = "#7b3fb8"
ORDER = {"transmission": "#7b3fb8", "alerted": "#e0b000", "evacuated": "#00876c"}
UNIT = {"on_station": "#ffd23f", "on_its_way": "#dcd9c4", "blocked": "#f57fc0", "idle": "#ffffff"}
PEOPLE = {
    "exposed": "#d9774d",
    "upstairs": "#d9dadc",
    "walking": "#f5d000",
    "sheltered": "#00876c",
    "out_of_area": "#62abdf",
    "victims": "#1d2329",
}

FABRIC = {
    "old_town": "#c9805e",
    "slab_blocks": "#9fa8cf",
    "towers": "#5d5f9e",
    "commercial": "#d98fb5",
    "industrial": "#8f9499",
    "urban_village": "#e8a838",
    "low_rise": "#f0dcb4",
    "park": "#6fae8b",
    "farmland": "#d5e3b0",
    "water": "#b9d3e2",
}
OTHER_FABRIC = "#b5a48c"  # for a fabric that a user's ruleset adds

# Ramps, from least to most.
DENSITY = ("#f6ebe0", "#ebcdb0", "#d9a273", "#b26f3c", "#77421a")
HEAT = ("#fde8c8", "#fbbf7a", "#f08a3e", "#c8401a", "#7d1d0c")
RELIEF = ("#3f8f86", "#a3cfc4", "#f1ead3", "#d4b27a", "#96672e")
HOLLOW = ("#c3e0d8", "#6fb3a6", "#1f6b63")
# For things with no order, such as players.
SERIES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#1d2329", "#8f8a82")


def for_pages() -> dict[str, object]:
    """Every colour above by its name in lower case, as scripts and templates get them."""
    return {name.lower(): colours for name, colours in globals().items() if name.isupper()}
