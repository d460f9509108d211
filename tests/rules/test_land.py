import pytest

from gisplan.rules.ruleset import Rules


@pytest.mark.parametrize(
    ("key", "figures"),
    [
        ("old_town", (180, 0.30, 0.88, 0.10, 15)),
        ("slab_blocks", (200, 0.10, 0.80, 0.13, 22)),
        ("towers", (250, 0.04, 0.72, 0.15, 30)),
        ("commercial", (90, 0.25, 0.92, 0.08, 25)),
        ("industrial", (15, 0.15, 0.90, 0.12, 18)),
        ("urban_village", (220, 0.65, 0.70, 0.18, 6)),
        ("park", (3, 0, 0.20, 0.45, 0)),
        ("farmland", (10, 0.45, 0.30, 0.30, 4)),
    ],
)
def test_the_games_fabrics_keep_their_fixed_figures(key, figures):
    names = "people_per_ha", "must_leave_share", "runoff_coefficient", "retention", "drains_mm_h"
    assert tuple(getattr(Rules().fabrics[key], name) for name in names) == figures
