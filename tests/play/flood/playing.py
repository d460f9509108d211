"""Open games for tests, and act on their pages as a player would."""

from contextlib import contextmanager

import numpy as np

from gisplan.language.catalogue import catalogue
from gisplan.play.flood.opening import PlayRequest, open_game
from gisplan.play.flood.session import Session
from gisplan.workflows.scenario import Scenario, StormRequest

ON_SCREEN = """(hex) => {
  const { map } = gisplanView, box = map.getContainer().getBoundingClientRect();
  if (map._panAnim?._inProgress || map._animatingZoom) return null;
  const { x, y } = map.latLngToContainerPoint(gisplanView.hexLatLng(hex));
  return [box.left + x, box.top + y];
}"""
SHOWN = "old => document.body.matches(`:not([data-revision='${old}'], [data-busy])`)"
PATIENCE_MS = 60_000


def sit(folder, district=None, storm=None, seed=1, lang="en", episodes=None, **scenario):
    asked = Scenario(StormRequest(storm), seed=seed, **scenario)
    request = PlayRequest(district, asked, bool(episodes), episodes, out=folder)
    return Session(open_game(request, catalogue(lang)))


def resume(path, **options):
    return Session(open_game(PlayRequest(resume=path, **options), catalogue()))


def fullest(session, count=1):
    """Hexes with many people to move, none beside another."""
    board, chosen = session.game.world.board, []
    people = (session.game.knowledge.zone.people + 1) * board.active
    while len(chosen) < count:
        chosen.append(int(people.argmax()))
        people[board.disc(chosen[-1], 7)] = 0
    return chosen


def open_page(page, address):
    page.set_default_timeout(PATIENCE_MS)
    page.goto(address)
    page.wait_for_function("document.body.dataset.ready")


def on_screen(page, row):
    """Where a hex is once the map is at rest."""
    return page.wait_for_function(ON_SCREEN, arg=row).json_value()


@contextmanager
def playing(page):
    """Waits until the move that the block makes has been played and shown."""
    revision = page.evaluate("document.body.dataset.revision")
    yield
    page.wait_for_function(SHOWN, arg=revision)


def press(page, selector):
    with playing(page):
        page.click(selector)


def touch(page, *strokes):
    """Fingers that land one after another, move together and lift. A stroke is (from, to)."""
    screen = page.context.new_cdp_session(page)

    def send(kind, places):
        points = [{"id": n, "x": x, "y": y} for n, (x, y) in enumerate(places)]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    for count in range(1, len(strokes) + 1):
        send("touchStart", [start for start, _ in strokes[:count]])
    for share in (0.3, 0.6, 1):
        send("touchMove", [np.add(a, share * np.subtract(b, a)).tolist() for a, b in strokes])
    send("touchEnd", [])


def in_reach(page, selector):
    """Whether a press on the middle of a control would land on it, with no scrolling."""
    return page.locator(selector).evaluate(
        """(control) => {
            const { left, top, width, height } = control.getBoundingClientRect();
            return control.contains(document.elementFromPoint(left + width / 2, top + height / 2));
        }"""
    )


def preview(page, row):
    """Point at a hex, and return what the page says a click would do."""
    page.mouse.move(*on_screen(page, row))
    return page.inner_text(f'#preview[data-hex="{row}"]:visible')


def click_hex(page, row):
    said = preview(page, row)
    with playing(page):
        page.mouse.click(*on_screen(page, row))
    return said
