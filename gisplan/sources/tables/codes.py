"""What the coded headers of the water and weather services stand for."""

import re

# The series' number, the parameter and, for daily values, the statistic.
USGS = r"(\w+_)?({})(_(?!cd)[a-z\d]+)?"
USGS_HEADERS = {"agency_cd", "site_no", "monitoring_location_id"}
# A pattern of the whole header, in plain form, and a header in words that means the same.
CODES = {
    USGS.format("0006[01]"): "discharge (ft3/s)",
    USGS.format("72137"): "tidally filtered discharge (ft3/s)",
    USGS.format("30208"): "discharge (m3/s)",
    USGS.format("00065"): "stage (ft)",
    USGS.format("00062|6261[459]|62620|63160|72279"): "water level (ft)",
    USGS.format("00045"): "rain (in)",
    # DWD: totals for a minute, five, ten, an hour and a day.
    r"rs_01|rs_05|rws_10|r1|rsk|rs": "rain (mm)",
    r"rws_dau_10|rs_ind(_\d+)?|rws_ind_10": "flag",
    r"mess_datum(_beginn|_ende)?": "UTC since 2000",  # before then, many stations kept MEZ
    # Hub'Eau: `resultat_obs`, by its `grandeur_hydro`.
    r"resultat_obs_h": "stage (mm)",
    r"resultat_obs_(elab_)?q(mnj|mj)?": "discharge (l/s)",
    # Bureau of Meteorology.
    r"rain_trace": "rain since 9am (mm)",
    # Meteo-France.
    r"rr1": "rain in 1 hour (mm)",
    r"qrr1?|drr1?": "flag",
}


def meaning_of(code: str) -> str:
    """The words for a code, or nothing.

    >>> meaning_of("69928_00060"), meaning_of("69928_00060_cd")
    ('discharge (ft3/s)', '')
    """
    return next((words for pattern, words in CODES.items() if re.fullmatch(pattern, code)), "")
