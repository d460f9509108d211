from gisplan.language.assumptions import word_assumptions
from gisplan.language.catalogue import catalogue
from gisplan.language.message import message


def test_a_doubt_about_an_input_outweighs_a_guess_and_a_guess_outweighs_routine():
    words = catalogue()
    routine, read = message("terrain.waterways"), message("read.line", file="a.csv", facts="mm")
    guess, method, doubt = map(message, ("storm.default_curve", "water.method", "rain.none"))
    told = word_assumptions([routine, method, read, guess, routine, doubt], words)
    assert told["main_assumptions"] == [words(doubt), words(guess), words(method)]
    assert (told["read"], len(told["assumptions"])) == ([words(read)], 5)
