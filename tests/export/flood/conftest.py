import pytest

from tests.export.flood.runs import play_run, valley_town


@pytest.fixture(scope="session")
def run():
    return play_run(valley_town())
