import pytest

from gisplan.sources.files.units import header_units, m3_s_in, metres_in, rain_units


@pytest.mark.parametrize(
    ("text", "mm_h"),
    [("mm/hr", 1), ("mm h-1", 1), ("mm_h", 1), ("kg/m2/s", 3600), ("m s-1", 3.6e6), ("in/h", 25.4)],
)
def test_a_rate_is_known_by_its_units(text, mm_h):
    units = rain_units(text)
    assert units.mm * 60 / units.per_min == pytest.approx(mm_h)


@pytest.mark.parametrize(
    ("header", "scale_of", "scale"),
    [
        ("Level in m", metres_in, 1),
        ("Hauteur (en cm)", metres_in, 0.01),
        ("level_in", metres_in, 0.0254),
        ("LevelFt", metres_in, 0.3048),
        ("Stage (mAOD)", metres_in, 1),
        ("level_cm_ngf", metres_in, 0.01),
        ("flow_lps", m3_s_in, 0.001),
        ("Flow in l/s", m3_s_in, 0.001),
        ("Discharge, cubic feet per second", m3_s_in, 0.3048**3),
    ],
)
def test_a_header_gives_its_units_however_it_words_them(header, scale_of, scale):
    assert scale_of(header_units(header)) == pytest.approx(scale)
