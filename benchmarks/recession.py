"""The cheap end of a flood beside a plain long solve: the people counted, and the time taken."""

import argparse
import time
from dataclasses import replace

from gisplan.district.resolve import resolve
from gisplan.impact.count import count
from gisplan.impact.presence import Hour
from gisplan.impact.town import Town
from gisplan.sources.typed.rulesets import read_rules
from gisplan.water.simulate import AS_GIVEN, Setup, flood_district
from gisplan.water.storms.design import design_storm
from gisplan.workflows.districts import open_district

YEARS = 20
PLAIN_HOURS = 24  # twice as long as anyone can stay upstairs
COUNTS = "flooded", "cut_off", "must_leave"


def compare(name: str) -> None:
    rules = read_rules("planning")  # in which a long wait makes an upper floor no refuge
    district = resolve(open_district(name), rules)
    town, storm = Town(district, rules, Hour(3 * 60)), design_storm(district, rules, YEARS)
    flood_district(district, storm, rules, keep_rasters=False, setup=Setup(until_min=10))
    for label, setup in ("followed", AS_GIVEN), ("plain", Setup(until_min=PLAIN_HOURS * 60)):
        started = time.process_time()
        readings = flood_district(district, storm, rules, keep_rasters=False, setup=setup).readings
        seconds = time.process_time() - started
        people = count(town, replace(readings, lasts=False)).people(town)
        counts = " | ".join(f"{people[key].sum():,.0f}" for key in COUNTS)
        hours = readings.minutes[-1] / 60
        print(f"| {district.name} | {label} | {hours:.0f} h | {counts} | {seconds:.1f} s |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("districts", nargs="*", default=["sample"])
    print("| District | Solve | To | In water | Cut off | Must leave | CPU |")
    for name in parser.parse_args().districts:
        compare(name)


if __name__ == "__main__":
    main()
