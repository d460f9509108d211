"""What the coded headers of the water and weather services stand for."""

import re

# The series' number, the parameter and, for daily values, the statistic.
USGS = r"(\w+_)?({})(_(?!cd)[a-z\d]+)?"
USGS_HEADERS = {"agency_cd", "site_no", "monitoring_location_id"}
DAYS_COVERED = "period_over_which_rainfall_was_measured_days"
SINCE_HOURLY_REPORT = ("p01i", "p01m")
# A pattern of the whole header, in plain form, and a header in words that means the same.
CODES = {
    USGS.format("0006[01]"): "discharge (ft3/s)",
    USGS.format("72137"): "tidally filtered discharge (ft3/s)",
    USGS.format("30208"): "discharge (m3/s)",
    USGS.format("00065"): "stage (ft)",
    USGS.format("00062|6261[459]|62620|63160|72279"): "water level (ft)",
    USGS.format("00045"): "rain (in)",
    # DWD.
    r"rs_01|niederschlagshoehe": "rain (mm)",
    r"rs_05": "rain in 5 minutes (mm)",
    r"rws_10": "rain in 10 minutes (mm)",
    r"r1": "rain in 1 hour (mm)",
    r"rsk?": "daily rain (mm)",
    r"rws_dau_10|rs_ind(_\d+)?|rws_ind_10|niederschlag(sform|\w+_ind)": "flag",
    r"mess_datum(_beginn|_ende)?": "UTC since 2000",  # before then, many stations kept MEZ
    # Hub'Eau: `resultat_obs`, by its `grandeur_hydro`.
    r"resultat_obs_h": "stage (mm)",
    r"resultat_obs_(elab_)?q(mnj|mj)?": "discharge (l/s)",
    # Bureau of Meteorology.
    r"rain_trace": "rain since 9am (mm)",
    DAYS_COVERED: "duration",
    # Meteo-France.
    r"rr1": "rain in 1 hour (mm)",
    r"qrr1?|drr1?": "flag",
    # NOAA's tides.
    r"o_or_i_for_verified": "flag",
    # Airports, from the Iowa Environmental Mesonet.
    r"p01i": "rain (in)",
    r"p01m": "rain (mm)",
}
# When the day of a daily total starts, after the midnight that opens its date. The DWD's starts at
# 05:50, and the Bureau of Meteorology's at 09:00 the day before.
DAY_STARTS_MIN = {"rs": 350, "rsk": 350, "rainfall_amount_millimetres": -900}


def meaning_of(code: str) -> str:
    """The words for a code, or nothing.

    >>> meaning_of("69928_00060"), meaning_of("69928_00060_cd")
    ('discharge (ft3/s)', '')
    """
    return next((words for pattern, words in CODES.items() if re.fullmatch(pattern, code)), "")
