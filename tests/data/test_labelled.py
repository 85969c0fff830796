import pandas as pd
import pyreadstat
import pytest

from posterity.errors import InputError
from tests.support.tables import levels, load, values

DOSES = {1: "none", 2: "low", 3: "high"}


@pytest.fixture
def spss(tmp_path):
    def save(codes, labels, **options):
        path = tmp_path / "data.sav"
        frame = pd.DataFrame({"v": codes, "name": "Ann"})
        pyreadstat.write_sav(frame, path, variable_value_labels={"v": labels}, **options)
        return path

    return save


@pytest.mark.parametrize("query", [None, "select * from source"])
def test_spss_labels_are_levels_in_order_and_missing_codes_are_missing(spss, query):
    path = spss(
        [3, 1, 9, 98], DOSES | {9: "refused"}, missing_ranges={"v": [9, {"lo": 90, "hi": 99}]}
    )
    frame = load(path, "v", query=query)
    assert values(frame) == {"v": ["high", "none", None, None]}
    assert levels(frame["v"]) == ["none", "low", "high"]
    assert frame["v"].cat.ordered


def test_stata_labels_are_levels_in_order_and_missing_codes_are_missing(tmp_path):
    pyreadstat.write_dta(
        pd.DataFrame({"v": pd.Series([3, 1, "a"], dtype=object), "y": [0.5, None, 2]}),
        tmp_path / "data.dta",
        variable_value_labels={"v": DOSES | {"a": "refused"}},
        missing_user_values={"v": ["a"]},
    )
    frame = load(tmp_path / "data.dta", "v y")
    assert values(frame) == {"v": ["high", "none", None], "y": [0.5, None, 2]}
    assert levels(frame["v"]) == ["none", "low", "high"]


def test_stata_single_precision_reads_as_it_is_shown(tmp_path):
    frame = pd.DataFrame({"dose": [0.1, 0.3, 99.9]}, dtype="float32")
    frame.to_stata(tmp_path / "data.dta", write_index=False)
    loaded = load(tmp_path / "data.dta", "dose", missing=["99.9"])
    assert values(loaded) == {"dose": [0.1, 0.3, None]}


def test_a_scale_with_labelled_ends_stays_numeric(spss):
    assert values(load(spss([1, 4, 7], {1: "never", 7: "always"}), "v")) == {"v": [1, 4, 7]}


def test_a_labelled_code_among_numbers_is_not_taken_for_one(spss):
    path = spss([31, 45, 999], {999: "refused"})
    with pytest.raises(InputError, match="row 3, value `refused`"):
        load(path, "v")
    for code in ("999", "refused"):
        assert values(load(path, "v", missing=[code])) == {"v": [31, 45, None]}


def test_codes_that_share_a_label_or_lack_one_stay_apart(spss):
    frame = load(spss([1, 2, 4], {1: "other", 2: "other", 3: "own"}), "v")
    assert levels(frame["v"]) == ["other (1)", "other (2)", "own", "4"]


def test_a_code_without_a_label_between_many_labelled_ones_is_a_level(spss):
    frame = load(spss([1, 2, 4], {1: "north", 3: "south", 4: "east", 5: "west"}), "v")
    assert levels(frame["v"]) == ["north", "2", "south", "east", "west"]
