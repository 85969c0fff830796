import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from posterity.data.table import Table
from posterity.report.data_grids import cells_grid
from posterity.report.data_summary import describe_data
from posterity.spec.models import ModelSpec

FRAME = pd.DataFrame(
    {
        "y": [1.0, 2.0, 4.0, 8.0, np.nan, 123.456, 7.0],
        "arm": pd.Categorical(list("aaaabbc")),
        "id": pd.Categorical([f"secret{n}" for n in (1, 1, 2, 2, 3, 3, 4)]),
        "n": [2.0, 1, 1, 4, 3, 1, 0],
    }
)


def described(*formulas, counts=None):
    models = {text: SimpleNamespace(spec=ModelSpec(formula=text)) for text in formulas}
    return describe_data(Table(FRAME, counts), models, {})


def test_counts_weigh_every_moment():
    data = described("y ~ arm", counts="n")
    repeated = FRAME.loc[FRAME.index.repeat(FRAME["n"])]
    expected = repeated["y"][repeated["arm"] == "a"]
    first = data["cells"][0]["rows"][0]
    assert (first["levels"], first["n"]) == (["a"], 8)
    assert [first[key] for key in ("mean", "sd", "median")] == pytest.approx(
        [expected.mean(), expected.std(), expected.median()]
    )
    assert (data["rows"], data["observations"], data["columns"]["y"]["missing"]) == (7, 12, 3)
    assert data["columns"]["arm"]["counts"] == {"a": 8, "b": 4, "c": 0}
    assert sum(data["columns"]["y"]["histogram"]["counts"]) == 9


@pytest.mark.parametrize("formulas", [["y ~ arm + (1 | id)"], ["y ~ id", "y ~ (1 | id)"]])
def test_groups_are_counted_and_never_named(formulas):
    data = described(*formulas)
    assert data["columns"]["id"] == {"type": "group", "missing": 0, "groups": 4}
    assert "secret" not in json.dumps(data)


def test_a_factor_inside_a_grouping_keeps_its_levels():
    columns = described("y ~ arm + (1 | id:arm)")["columns"]
    assert (columns["arm"]["type"], columns["id"]["type"]) == ("factor", "group")


def test_a_lone_observation_is_not_given_away_by_its_cell_or_the_range():
    data = described("y ~ arm")
    assert data["cells"][0]["rows"][1] == {"levels": ["b"], "n": 1} | dict.fromkeys(
        ["mean", "sd", "median"]
    )
    assert "123.4" not in json.dumps(data)


def test_three_observations_get_no_median_as_the_mean_and_sd_would_then_fix_all_three():
    models = {"m": SimpleNamespace(spec=ModelSpec(formula="y ~ arm"))}
    data = describe_data(Table(FRAME[:3], None), models, {})
    for moments in (data["columns"]["y"], data["cells"][0]["rows"][0]):
        assert (moments["mean"], moments["median"]) == (pytest.approx(7 / 3), None)
    assert "Median" not in cells_grid(data["cells"][0]).headings
