import re

from gisplan.export.frame.scripts import PACKAGE
from gisplan.games.flood.board.counters import Job, Status, UnitKind, UnitStatus
from gisplan.games.flood.players import PLAYERS
from gisplan.language.catalogue import catalogue
from gisplan.rules.land import FABRICS

ENTRIES = catalogue("en").entries


def test_every_state_of_the_game_can_be_put_into_words():
    tables = {
        "flood.hex.status": map(int, Status),
        "play.job": Job,
        "flood.unit.kind": UnitKind,
        "flood.unit.status": UnitStatus,
        "debrief.played_by": PLAYERS,
        "land.fabric": FABRICS,
    }
    keys = {f"{table}.{name}" for table, names in tables.items() for name in names}
    assert keys - set(ENTRIES) == set()


def test_every_key_that_a_script_or_template_names_is_in_the_catalogue():
    files = [file for kind in ("*.js", "*.html") for file in PACKAGE.rglob(kind)]
    text = "".join(file.read_text("utf-8") for file in files)
    keys = set(re.findall(r"""\bt\(["'](\w+(?:\.\w+)+)["'][,)]""", text))
    assert len(keys) > 100
    assert keys - set(ENTRIES) == set()
