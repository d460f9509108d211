from pathlib import Path

import pytest

from gisplan.sources.files.archives import of_layer
from gisplan.sources.files.source import Source


@pytest.mark.parametrize("folder", ["/data/dem/", "C:\\data\\dem\\", "/vsizip/{C:/dem/a.zip}/"])
def test_a_layer_is_chosen_by_the_name_of_its_file_and_never_of_its_folder(folder):
    names = [f"{folder}dem_1.tif", f"{folder}mask_1.tif"]
    assert of_layer(Source(Path("dem"), {"layer": "dem"}), names) == names[:1]
