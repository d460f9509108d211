from pandas import DataFrame

from gisplan.export.planning.assessment.atlas import where_they_go
from gisplan.language.catalogue import catalogue


def test_the_list_keeps_shelters_of_one_name_apart_and_adds_up_to_everyone():
    rows = [(number, "School", number > 9, 10 * number, 1) for number in (*range(1, 11), 10)]
    columns = ["shelter_number", "shelter", "shelter_confirmed", "people", "to_friends"]
    parties = DataFrame([*rows, (0, "", False, 7, 2)], columns=columns)
    _, *lines, footnote = where_they_go(parties, catalogue("en")).splitlines()
    assert lines[:2] == ["• S10, School: 200", "• S9, School*: 90"]
    assert footnote.startswith("* ")
    assert lines[-3:] == ["• 2 other shelters: 30", "• To friends: 13", "• No place yet: 7"]
    assert sum(int(line.split()[-1]) for line in lines) == 650 + 7 + 13
