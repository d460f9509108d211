"""A season: episodes in a row, with credibility and works that carry over."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from gisplan.games.dice import Dice
from gisplan.games.flood.board.counters import ROUNDING
from gisplan.games.flood.board.hazard import BoardFlood
from gisplan.games.flood.board.model import Board
from gisplan.games.flood.board.opening import DAYS, Opening
from gisplan.games.flood.board.world import World
from gisplan.games.flood.board.zones import make_zones
from gisplan.games.flood.bulletin import draw_return_period
from gisplan.games.flood.episode import Episode, play
from gisplan.games.flood.players import make_player
from gisplan.games.flood.players.investor import choose_works
from gisplan.language.catalogue import error_from
from gisplan.language.message import Message, message
from gisplan.progress import report
from gisplan.rules.ruleset import Rules
from gisplan.rules.works import Work, Works

# The board under those works and that opening, and a hazard for each of the return periods.
Prepare = Callable[[Works, Opening], tuple[Board, Sequence[BoardFlood]]]


@dataclass(frozen=True)
class Season:
    """Where a season stands between two episodes."""

    episode: int  # the number played
    credibility: int
    budget: float
    works: Works


@dataclass(frozen=True)
class Draw:
    """The luck of one episode. Only its opening is public."""

    seed: int
    return_period_y: float
    opening: Opening


@dataclass(frozen=True)
class Chapter:
    """One episode of a season. `after` is what is left once `bought` has been paid for."""

    draw: Draw
    episode: Episode
    before: Season
    after: Season
    bought: Works
    verdict: Message
    recount: Message | None = None  # if the version that saved it counted otherwise


def open_season(rules: Rules, works: Works = ()) -> Season:
    return Season(0, rules.season.credibility, 0.0, works)


def draw_episode(rules: Rules, seed: int, season: Season) -> Draw:
    """The next episode. Neither its storm nor its opening depends on how the others went."""
    dice, number, figures = Dice(seed), season.episode, rules.season
    gathering, half_staff = dice.uniform(number, "opening", 2).tolist()
    opening = Opening(
        start_min=60 * figures.start_hours[dice.pick(number, "hour", len(figures.start_hours))],
        day=DAYS[dice.pick(number, "day", len(DAYS))],
        gathering=gathering < figures.gathering_chance,
        half_staff=half_staff < figures.half_staff_chance,
        credibility=season.credibility,
    )
    own_seed = dice.pick(number, "episode", 2**32)
    return Draw(own_seed, draw_return_period(rules, own_seed), opening)


def judge_alert(episode: Episode) -> tuple[int, Message]:
    """The change in credibility that an episode earns, and why."""
    board, hazard, score = episode.board, episode.hazard, episode.score
    rules, ordered = board.rules.season, episode.states[-1].ordered_out
    serious = score.threatened > rules.serious_share * score.no_upper_floor
    warned = hazard.threatened[ordered].sum()
    alert = "general" if ordered.sum() > rules.general_share * board.active.sum() else "targeted"
    if not ordered.any() or (serious and warned < rules.token_share * score.threatened):
        alert = "silent"
    case = f"{alert}_{'serious' if serious else 'minor'}"
    changes = {
        "targeted_serious": rules.targeted_serious,
        "targeted_minor": rules.targeted_minor,
        "general_serious": 0,
        "general_minor": rules.general_minor,
        "silent_serious": rules.silent_serious,
        "silent_minor": 0,
    }
    return changes[case] if board.rules.score.kept else 0, message(f"game.verdict.{case}")


def conclude(season: Season, episode: Episode) -> Season:
    """Settle credibility, and add the budget for the next works."""
    rules = episode.board.rules.season
    credibility = season.credibility + judge_alert(episode)[0]
    credibility = min(max(credibility, 0), len(rules.roll_modifiers) - 1)
    return Season(season.episode + 1, credibility, season.budget + rules.budget, season.works)


def buy(season: Season, work: Work, rules: Rules) -> Season:
    cost = rules.works.costs.of(work.kind)
    if cost > season.budget + ROUNDING:
        raise error_from("errors.flood.dear", cost=cost, budget=season.budget)
    return replace(season, budget=max(season.budget - cost, 0), works=(*season.works, work))


def close_chapter(draw: Draw, episode: Episode, before: Season, bought: Works) -> Chapter:
    after = conclude(before, episode)
    for work in bought:
        after = buy(after, work, episode.board.rules)
    return Chapter(draw, episode, before, after, bought, judge_alert(episode)[1])


def play_season(
    rules: Rules, player: str, episodes: int, seed: int, prepare: Prepare
) -> tuple[Chapter, ...]:
    season, chapters = open_season(rules), list[Chapter]()
    for number in range(episodes):
        report(f"Playing episode {number + 1} of {episodes}", number / episodes)
        draw = draw_episode(rules, seed, season)
        board, library = prepare(season.works, draw.opening)
        storm = rules.bulletin.return_periods_y.index(draw.return_period_y)
        world = World(board, library[storm], draw.seed, make_zones(library[storm], library))
        episode = play(world, make_player(player, world, library))
        after, bought = conclude(season, episode), Works()
        if number + 1 < episodes:
            played = [*(chapter.episode for chapter in chapters), episode]
            bought = choose_works(player, played, library, after.budget, after.works)
        chapters.append(close_chapter(draw, episode, season, bought))
        season = chapters[-1].after
    return tuple(chapters)
