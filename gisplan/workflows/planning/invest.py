"""Choose works for a budget, check them on other storms, and write the report and the note."""

import math
from pathlib import Path

from gisplan.district.works import check_drawn
from gisplan.errors import InputError
from gisplan.export.planning.phrases import listed
from gisplan.export.planning.works.investment import write_investment
from gisplan.games.dice import DEFAULT_SEED
from gisplan.language.catalogue import catalogue
from gisplan.language.message import message
from gisplan.planning.study import Study
from gisplan.planning.works.investment import invest_in
from gisplan.planning.works.options import GOALS, OUR_KINDS, Goal, Option, Terms
from gisplan.progress import stage
from gisplan.rules.works import LEAST_MONEY, water_works
from gisplan.sources.places.candidates import Candidate, district_candidates, read_candidates
from gisplan.sources.typed.prices import one_currency, parse_budget
from gisplan.storage.atomic import result_folder
from gisplan.workflows.districts import district_file
from gisplan.workflows.planning.batches import Batches
from gisplan.workflows.planning.studies import describe, open_study, storm_count
from gisplan.workflows.planning.workers import check_workers
from gisplan.workflows.results import Result, Seconds, choose_folder, write_summary
from gisplan.workflows.scenario import Scenario

USUAL_STORMS = 24


def invest(
    district: str | Path = "sample",
    scenario: Scenario | None = None,
    *,
    budget: str | float | None = None,
    candidates: str | Path | None = None,
    goal: str = "people",
    storms: int | None = None,
    notice: str | None = None,
    price: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    out: Path | None = None,
    lang: str = "en",
) -> Result:
    """The works are chosen on `storms` storms, and every figure is measured on as many others."""
    scenario, words = scenario or Scenario(), catalogue(lang)
    limit = (math.inf, "") if budget is None else parse_budget(budget)
    if goal not in GOALS:
        raise InputError(f"--goal is {goal[:60]!r}. Give people or damage.")
    check_workers(workers, scheduler)
    seconds: Seconds = {}
    with stage(seconds, "load", "Reading the district"):
        study = open_study(district, scenario, notice, price)
        near = tuple(study.district.hexes.total_bounds)
        if candidates is None:
            drawn = district_candidates(district_file(district), near)
        else:
            drawn = read_candidates(candidates, near)
        terms = terms_for(study, *limit, goal, drawn)
    count, seed = storm_count(study, storms, USUAL_STORMS), scenario.seed or DEFAULT_SEED
    folder = choose_folder(out, study.district.name, "invest")
    with stage(seconds, "storms", "Running storms"), Batches(study, workers, scheduler) as run:
        investment = invest_in(study, terms, count, seed, run)
    with result_folder(folder) as draft:
        with stage(seconds, "write", "Writing the report"):
            found = write_investment(draft, investment, words)
        content = describe("invest", study, seed) | found | {"runs": run.counts, "seconds": seconds}
        return Result(folder, write_summary(draft, content))


def terms_for(
    study: Study, budget: float, budget_currency: str, goal: Goal, drawn: list[Candidate]
) -> Terms:
    """Settle what competes. Points and money never share a budget."""
    if math.isinf(budget) and not drawn:
        raise InputError(
            "--budget is missing. Give money, as in 2500000EUR, or points: a shelter costs 5. "
            "Or give --candidates, to weigh works of your own with no limit."
        )
    for candidate in drawn:
        try:
            check_drawn(study.district, candidate.works)
        except InputError as error:
            raise InputError(f"{candidate.where}: {error}") from None
    currency = one_currency(
        {"--price": study.price.currency if study.price else "", "--budget": budget_currency}
        | {each.where: each.currency for each in drawn}
    )
    priced = tuple(kind for kind in OUR_KINDS if study.rules.works.costs.of(kind) >= LEAST_MONEY)
    in_money = budget_currency or (budget >= LEAST_MONEY and (drawn or (study.price and priced)))
    if in_money and not priced and not drawn:
        raise InputError(
            "--budget is in money, and no work has a cost in money. Draw your own and give them "
            "with --candidates, or price ours under [works.costs] in a --rules file."
        )
    notes = []
    if drawn:
        total = sum(each.cost for each in drawn)
        notes.append(message("read.candidates", count=len(drawn), total=total))
    left_out = {
        "built": [each for each in drawn if set(each.works) <= set(study.works)],
        "on_maps": [each for each in drawn if study.maps and water_works(each.works)],
    }
    for reason, some in left_out.items():
        if some:
            names = listed(each.name for each in some)
            notes.append(message(f"invest.left_out.{reason}", names=names))
            drawn = [each for each in drawn if each not in some]
    options = tuple(
        Option(c.works[0].kind, (c.name,), (), c.cost, c.works, c.upkeep, c.life_y) for c in drawn
    )
    kinds = priced if in_money else OUR_KINDS
    return Terms(budget, goal, kinds, options, bool(in_money), currency, tuple(notes))
