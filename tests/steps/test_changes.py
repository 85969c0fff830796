from copy import deepcopy
from datetime import UTC, datetime

import pytest

from posterity.spec.schedule import AlertSpec
from posterity.steps.alerts import alert_key, is_met
from posterity.steps.changes import changes_between
from posterity.steps.history import looking_back
from posterity.storage.runs import RESULTS, new_run_key, save_run
from posterity.storage.store import Store


def summary(mean, **more):
    return {"mean": mean, "sd": 1, "lower": mean - 2, "upper": mean + 2, "mcse": 0.03, **more}


@pytest.fixture
def before():
    """The parts of a run's results that are compared."""
    coefficient = {"kind": "b", "response": "y"}
    details = dict.fromkeys(("variable", "scale"), None) | {"response": "y", "groups": "observed"}
    model = {
        "n": 40,
        "responses": {"y": {"family": "gaussian"}},
        "priors": [{"label": "b", "prior": "normal(0, 1)"}],
        "diagnostics": {"ok": True},
        "parameters": {
            "b_armb": summary(1, meaning="b minus a", **coefficient),
            "b_x": summary(2, meaning="slope of x", **coefficient),
        },
        "hypotheses": {"helps": summary(1, text="armb > 0", prob=0.99, parameters=["b_armb"])},
        "effects": {"means": [summary(0, at={"arm": "a"}), summary(1, at={"arm": "b"})]},
        "effect_details": {"means": {"type": "predictions", **details}},
    }
    columns = {"arm": {"type": "factor", "counts": {"a": 20, "b": 20, "c": 0}}}
    return {
        "run": {"id": "1", "name": "trial", "created": "2026-01-01T00:00:00+00:00"},
        "provenance": {"values": "first", "fits": {"m": "fits/1"}},
        "data": {"rows": 40, "columns": columns | {"id": {"type": "group", "groups": 4}}},
        "analysis": {"seed": 1, "models": {"m": {"priors": {}}}, "schedule": {"cron": "0 6 * * 1"}},
        "models": {"m": model},
        "anova": {},
        "comparisons": {"y": {"winner": None, "status": "inconclusive", "verdict": "By 1.2."}},
    }


@pytest.fixture
def after(before):
    return deepcopy(before)


def test_a_run_does_not_differ_from_itself(before):
    changes = changes_between(before, before)
    assert changes["compared"] == 5
    assert not any(changes[key] for key in changes.keys() - {"before", "after", "rows", "compared"})


@pytest.mark.parametrize(("mean", "moved"), [(2.19, False), (2.21, True), (1.79, True)])
def test_an_estimate_moves_beyond_four_errors_of_the_difference(before, after, mean, moved):
    # The error of the difference is sqrt(0.03^2 + 0.04^2) = 0.05.
    after["models"]["m"]["parameters"]["b_x"] |= {"mean": mean, "mcse": 0.04}
    assert bool(changes_between(before, after)["estimates"]) == moved


def test_effects_pair_by_their_labels_and_the_largest_move_comes_first(before, after):
    after["models"]["m"]["effects"]["means"] = [
        summary(1, at={"arm": "b"}),
        summary(5, at={"arm": "a"}),
    ]
    after["models"]["m"]["parameters"]["b_x"]["mean"] = 3
    names = [change["name"] for change in changes_between(before, after)["estimates"]]
    assert names == ["means (arm = a)", "b_x"]


def test_a_recoded_coefficient_and_its_hypothesis_are_not_compared(before, after):
    after["models"]["m"]["parameters"]["b_armb"] |= {"mean": 9, "meaning": "b minus the mean"}
    after["models"]["m"]["hypotheses"]["helps"]["mean"] = 9
    changes = changes_between(before, after)
    assert not changes["estimates"]
    assert {change["name"] for change in changes["unpaired"]} == {"b_armb", "helps"}


def test_under_another_family_only_effects_are_compared(before, after):
    after["models"]["m"]["responses"]["y"]["family"] = "lognormal"
    assert changes_between(before, after)["compared"] == 2


def test_a_hypothesis_on_one_groups_effect_is_compared(before):
    model = before["models"]["m"]
    model |= {"formula": ["y ~ arm + x + (1 | id)"], "family": ["gaussian"]}
    model["hypotheses"]["helps"]["parameters"] = ["r_id[p1,Intercept]"]
    assert changes_between(before, before)["compared"] == 5


def test_levels_come_and_go_with_their_rows(before, after):
    after["data"]["columns"]["arm"]["counts"] = {"a": 20, "b": 0, "c": 3}
    levels = changes_between(before, after)["levels"]
    assert levels == [{"column": "arm", "added": ["c"], "removed": ["b"]}]


def test_settings_and_priors(before, after):
    after["analysis"]["models"]["m"]["priors"]["b"] = "flat"
    after["models"]["m"]["priors"][0]["prior"] = "flat"
    changes = changes_between(before, after)
    assert changes["specification"] == [
        {"key": "models.m.priors.b", "before": None, "after": "flat"}
    ]
    assert changes["priors"] == [
        {"model": "m", "label": "b", "before": "normal(0, 1)", "after": "flat"}
    ]


def test_a_verdict_changes_with_its_conclusion_and_not_its_numbers(before, after):
    after["comparisons"]["y"]["verdict"] = "By 1.3."
    assert not changes_between(before, after)["verdicts"]

    after["comparisons"]["y"] |= {"winner": "other", "status": "decisive"}
    after["models"]["m"] = {"error": "The sampler crashed."}
    verdicts = [change["after"] for change in changes_between(before, after)["verdicts"]]
    assert verdicts == ["other predicts best", "no result"]


def record(store, number, document, values):
    document = deepcopy(document)
    document["run"]["id"], document["provenance"]["values"] = str(number), values
    return save_run(
        store,
        new_run_key("trial", datetime(2026, 1, 1 + number, tzinfo=UTC)),
        document,
        {},
        {"values": values},
    )


def test_looks_count_distinct_data_and_a_damaged_run_is_passed_over(before, after, tmp_path):
    store = Store(tmp_path)
    first = looking_back(store, before)
    assert (first.changes, first.look, len(first.history)) == (None, 1, 1)

    runs = [record(store, n, before, values) for n, values in enumerate(["a", "a", "b"])]
    (tmp_path / runs[2].manifest.key / RESULTS).write_text("{}")
    past = looking_back(store, after)
    assert past.look == 3
    assert past.changes["before"]["id"] == "1"

    after["analysis"]["schedule"] = None
    assert looking_back(store, after).look is None


def test_the_history_follows_only_what_kept_its_meaning(before, after, tmp_path):
    store = Store(tmp_path)
    record(store, 0, before, "a")
    after["models"]["m"]["parameters"]["b_armb"]["meaning"] = "b minus the mean"
    followed = [list(entry["estimates"]["m"]) for entry in looking_back(store, after).history]
    assert followed == [["b_x"], ["helps", "b_armb", "b_x"]]


@pytest.mark.parametrize(
    ("prob", "min_n", "ok", "met"),
    [
        (0.99, 40, True, True),
        (0.995, 0, True, False),
        (0.9, 41, True, False),
        (0.9, 0, False, False),
    ],
)
def test_an_alert_needs_probability_data_and_sound_diagnostics(before, prob, min_n, ok, met):
    before["models"]["m"]["diagnostics"]["ok"] = ok
    assert is_met(AlertSpec(hypothesis="m.helps", prob=prob, min_n=min_n), before) == met


def test_an_alert_is_news_only_with_a_new_fit(before, after):
    alert = AlertSpec(hypothesis="m.helps", prob=0.9)
    after["run"]["id"] = "2"
    assert alert_key(alert, after) == alert_key(alert, before)
    after["provenance"]["fits"]["m"] = "fits/2"
    assert alert_key(alert, after) != alert_key(alert, before)
