from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import matplotlib
import pandas as pd
import pytest

from posterity.plots.export import as_svg
from posterity.plots.intervals import interval_plot


def draw(label="x"):
    return interval_plot(pd.DataFrame({"label": [label], "mean": 1, "lower": 0, "upper": 2}), "x")


@pytest.mark.filterwarnings("error")
def test_names_are_text_in_the_file_in_any_script():
    root = ElementTree.fromstring(as_svg(lambda: draw("<b>$x$ 治療\x1b")))
    assert "<b>$x$ 治療" in [text.text for text in root.iterfind(".//{*}text")]


def test_threads_get_the_same_bytes_and_leave_matplotlibs_settings_alone():
    before = matplotlib.rcParams["svg.fonttype"], matplotlib.rcParams["svg.hashsalt"]
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(as_svg, [draw] * 4))) == 1
    assert (matplotlib.rcParams["svg.fonttype"], matplotlib.rcParams["svg.hashsalt"]) == before


def test_a_notebook_gets_a_picture_without_pyplot():
    figure = draw()
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert figure.canvas.manager is None
