"""Everything that `assess` writes, but for the summary."""

from pathlib import Path
from typing import Any

from gisplan.export.defences import defence_findings, summary_over_storms
from gisplan.export.gis.results import write_gis
from gisplan.export.gis.tables import write_csv
from gisplan.export.planning import caveats
from gisplan.export.planning.assessment import advice, findings
from gisplan.export.planning.assessment.atlas import flood_rasters, with_rasters, zone_atlas
from gisplan.export.planning.assessment.layers import assessment_layers
from gisplan.export.planning.assessment.report import write_report
from gisplan.export.planning.assessment.risk import RiskReport
from gisplan.export.planning.assessment.summary import assessment_summary
from gisplan.export.planning.assessment.tables import Tables
from gisplan.export.planning.papers.folder import write_papers
from gisplan.export.planning.papers.police import road_blocks
from gisplan.export.planning.phrases import about
from gisplan.export.planning.plan.itineraries import plan_table
from gisplan.export.planning.plan.orders import format_orders, write_standing
from gisplan.language.catalogue import Catalogue
from gisplan.planning.assessment import Assessment
from gisplan.planning.river import river_floods
from gisplan.water.flood import Flood

RIVER_YEARS = 100  # the river flood that the findings quote


def write_assessment(
    folder: Path,
    assessment: Assessment,
    words: Catalogue,
    on_clock: bool = False,
    flood: Flood | None = None,
) -> dict[str, Any]:
    """Write the report, papers, orders and layers, and return the summary's content.

    `flood` is the one whose depth and hazard are mapped.
    """
    study, tables = assessment.study, Tables(assessment, on_clock)
    plan = plan_table(tables, words)
    scope = caveats.storms_tried(study, len(assessment.storms)), caveats.people_counted(study)
    risk = RiskReport(assessment, words)
    told = caveats.assumptions(study, words, *scope, *risk.notes())
    assumptions = told["assumptions"]
    blocks = road_blocks(tables, words)
    (folder / "orders.txt").write_text(format_orders(assessment, plan, words), encoding="utf-8")
    write_standing(folder, assessment)
    title = words("assess.title", name=study.district.name)
    rasters = flood_rasters(folder, flood, study, words) if flood else []
    layers = with_rasters([risk.layer(), *assessment_layers(tables, plan, blocks)], rasters)
    atlas = zone_atlas(tables, plan, layers, flood, words)
    write_gis(folder, title, layers, words, notes=assumptions, atlas=atlas)
    storms = assessment.storms.assign(stranded_with_plan=assessment.stranded_with_plan)
    write_csv(folder / "tables" / "storms.csv", storms.round(2))
    # These come last, since they wait for the storms that check the plan.
    summary: dict[str, Any] = assessment_summary(tables, plan) | {
        "headline": words(findings.headline(assessment)),
        "findings": [words(each) for each in (*findings.findings(assessment), *risk.findings())],
        "actions": advice.actions(tables, plan, words),
        "storms_tried": words(scope[0]),
        "mapped_storm": words(flood.storm.title) if flood else None,
        **risk.summary(),
        **told,
    }
    defences = assessment.tally.defences, assessment.network.district.defences
    summary["defences"] = summary_over_storms(*defences, words, study.clock)
    summary["findings"] += defence_findings(summary["defences"], words)
    if river := river_floods(study.network().town):
        usual = next(flood for flood in river if flood["years"] >= RIVER_YEARS)
        reached = usual["flooded"] or usual["cut_off"]
        summary["findings"].append(words("river.finding" if reached else "river.spared", **usual))
        summary["river"] = river
        if usual["must_leave"] and not study.has_river_or_sea:
            leave = about(usual["must_leave"])
            summary["actions"]["river"] = words("assess.river", years=usual["years"], leave=leave)
    papers = write_papers(folder, tables, plan, blocks, words, summary)
    write_report(folder / "report.html", tables, plan, words, summary, papers)
    return summary
