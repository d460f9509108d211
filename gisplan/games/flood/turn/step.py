"""A turn, as a pure function: `step(world, state, orders)` returns the next state."""

from collections.abc import Sequence

import numpy as np

from gisplan.games.flood.board.counters import NEVER, Event, Status, UnitKind, UnitStatus
from gisplan.games.flood.board.opening import Span, turn_span
from gisplan.games.flood.board.world import World
from gisplan.games.flood.knowledge import Knowledge, Player, knowledge_of
from gisplan.games.flood.orders.desk import Desk
from gisplan.games.flood.orders.grammar import Refusal, Say, is_act, parse_act
from gisplan.games.flood.orders.mayor import MayorAnswer
from gisplan.games.flood.state import Ledger, People, State, copied
from gisplan.games.flood.turn import alert, harm
from gisplan.games.flood.turn.cards import PASSING, deal, play_card
from gisplan.games.flood.turn.conditions import advance_water
from gisplan.games.flood.turn.feed import merged
from gisplan.games.flood.turn.groups import make_groups, route_groups
from gisplan.games.flood.turn.observation import blank_picture, observe
from gisplan.games.flood.turn.progress import advance_groups, update_statuses
from gisplan.games.flood.turn.units import advance_units, covered, muster, release_from_convoy
from gisplan.games.log import Entry
from gisplan.language.message import Message, message


def opening_state(world: World) -> State:
    """Turn 0: everyone where the opening put them, and what the bases and stations can see."""
    board, hazard, hexes = world.board, world.hazard, world.board.hexes
    waiting = world.zones.leavers.copy()
    state = State(
        turn=0,
        span=Span(0, 0),
        people=People(waiting, board.present - waiting, *np.zeros((5, hexes), np.int64)),
        groups=make_groups([]),
        directive=np.zeros(hexes, np.int8),
        status=np.zeros(hexes, np.int8),
        ordered_turn=np.full(hexes, NEVER, np.int16),
        order_rank=np.zeros(hexes, np.int32),
        ordered_out=np.zeros(hexes, bool),
        set_off_turn=np.full(hexes, NEVER, np.int16),
        calls=(),
        bookings=(),
        heard=np.zeros(hexes, bool),
        progress=np.zeros(hexes),
        occupants=np.zeros(len(board.shelters.hex), np.int64),
        seats=0,
        stranded=np.zeros(hexes, bool),
        tally=Ledger.empty(hexes),
        walk_class=hazard.walk_class[0],
        drive_class=hazard.drive_class[0],
        no_route=np.zeros(hexes, bool),
        isolated=np.zeros(hexes, bool),
        isolated_min=np.zeros(hexes, np.int32),
        supplies=np.full(hexes, world.rules.supplies.reserve, np.int64),
        unsupplied=np.zeros(hexes, np.int64),
        loss_share=np.zeros(hexes),
        losses_due=np.zeros(hexes),
        units=muster(board),
        cards=(),
        demand=(),
        refused=(),
        capital=world.rules.politics.capital,
        forecast=np.zeros(hexes, bool),
        picture=blank_picture(board),
        events=(),
        log=(),
    )
    observe(world, state, advance_water(world, state).hex_class)
    return state


def briefing(world: World, state: State, texts: Sequence[str] = ()) -> Knowledge:
    """What the centre knows as it gives the next turn's orders: its bulletin and card too."""
    return knowledge_of(world, _open_turn(world, state, texts))


def step(
    world: World, state: State, texts: Sequence[str] = (), player: Player | None = None
) -> State:
    """Play the turn after `state`: the orders and acts in `texts`, then a player's."""
    state = _open_turn(world, state, texts)
    knowledge = knowledge_of(world, state)
    _give_orders(
        world, knowledge, state, _with_player(texts, player, knowledge) if player else texts
    )
    (minute, end_min), step_min = state.span, world.rules.clock.step_min
    while minute < end_min:
        next_step_min = min((minute // step_min + 1) * step_min, end_min)
        state.span = Span(minute, next_step_min if _in_motion(state) else end_min)
        _play_span(world, state, knowledge if minute == knowledge.minute else None)
        minute = state.span.end_min
    if state.minute > knowledge.minute:
        state.events = merged(world.board, state.events)
    return state


def _play_span(world: World, state: State, knowledge: Knowledge | None) -> None:
    """Move the units, the water and the people on. `knowledge` is the centre's, if at hand."""
    board = world.board
    advance_units(knowledge or knowledge_of(world, state), state)
    now = advance_water(world, state)
    patrolled, statuses = covered(board, state.units, UnitKind.PATROL), state.status.copy()
    if state.span.steps_begun(world.rules):
        alert.roll_alerts(world, state, patrolled)
        alert.roll_preparations(world, state, now.hex_class)
    route_groups(world, state, now, patrolled)
    advance_groups(world, state, now, patrolled)
    harm.take_losses(world, state, now)
    harm.use_supplies(world, state, now)
    update_statuses(board, state, statuses)
    release_from_convoy(state)
    observe(world, state, now.hex_class)


def _in_motion(state: State) -> bool:
    """Whether people or units are on the move, or may be when a card ends.

    If not, the rest of a long turn is played at once.
    """
    acting = (state.status >= Status.TRANSMITTING) & (state.status <= Status.MOVING)
    busy = (
        u.task and u.status is not UnitStatus.ON_STATION and not u.unreachable for u in state.units
    )
    held_up = any(state.minute < card.until_min for card in state.cards if card.kind in PASSING)
    return bool(acting.any() or any(busy) or held_up)


def _open_turn(world: World, before: State, texts: Sequence[str]) -> State:
    """A new state with the bulletin, the card and the facilitator's acts."""
    if before.turn >= world.turns:
        raise ValueError("the episode is over")
    state = copied(before)
    state.turn, state.events = before.turn + 1, ()
    state.span = turn_span(world.rules, state.turn)
    bulletin = world.bulletin(state.turn)
    if not before.turn or bulletin != world.bulletin(before.turn):
        state.events += (Event(state.turn, "bulletin", bulletin.message),)
    deal(world, state)
    state.log = tuple(
        Entry(state.turn, text, _act(world, state, text)) for text in texts if is_act(text)
    )
    return state


def _act(world: World, state: State, text: str) -> Message | None:
    try:
        act = parse_act(world.board, text)
        if isinstance(act, Say):
            said = message("game.event.message", text=act.text)
            state.events += (Event(state.turn, "message", said),)
        else:
            play_card(world, state, act.kind, act.hex)
    except Refusal as refusal:
        return refusal.reason
    return None


def _with_player(written: Sequence[str], player: Player, knowledge: Knowledge) -> Sequence[str]:
    """The written orders, then those of the player's that they do not rule out."""
    if not written:
        return player(knowledge)
    desk = Desk(knowledge, written)
    return [*written, *(t for t in player(knowledge) if not isinstance(desk.submit(t), Message))]


def _give_orders(world: World, knowledge: Knowledge, state: State, texts: Sequence[str]) -> None:
    """Carry out and log the orders. A political order that gets no answer is refused."""
    desk, entries = Desk(knowledge), []
    for text in texts:
        if is_act(text):
            continue
        verdict = desk.submit(text)
        entries.append(Entry(state.turn, text, verdict if isinstance(verdict, Message) else None))
        if not isinstance(verdict, Message):
            verdict.carry_out(world, state)
    if desk.demand:
        MayorAnswer(obey=False, sector=desk.demand).carry_out(world, state)
    state.demand, state.log = (), (*state.log, *entries)
