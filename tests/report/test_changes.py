from posterity.report.changes import change_sentences

NOTHING = {
    "data_changed": False,
    "rows": {"before": 10, "after": 10},
    "compared": 4,
    **dict.fromkeys(["levels", "specification", "priors", "estimates", "unpaired", "verdicts"], ()),
}


def move(kind, name):
    summary = {"mean": 1, "lower": 0, "upper": 2, "sd": 0.5, "mcse": 0.02}
    after = summary | {"mean": 1.5}
    return {"model": "m", "kind": kind, "name": name, "before": summary, "after": after}


def test_nothing_changed():
    assert change_sentences(NOTHING) == [
        "The data are the same.",
        "No estimate moved by more than its Monte Carlo error explains.",
    ]


def test_each_kind_of_change_is_told_once_and_hypotheses_lead():
    prior = {"model": "m", "before": "flat", "after": "normal(0, 1)"}
    changes = NOTHING | {
        "rows": {"before": 10, "after": 1_200},
        "levels": [{"column": "arm", "added": ["c"], "removed": []}],
        "verdicts": [{"subject": "comparison of y", "before": "unclear", "after": "m is best"}],
        "specification": [{"key": "models.m.formula", "before": ["y ~ 1"], "after": ["y ~ x"]}],
        "priors": [prior | {"label": "b_x"}, prior | {"label": "b_z"}],
        "estimates": [move("parameter", "b_x"), move("hypothesis", "helps")],
    }
    assert change_sentences(changes, most=1) == [
        "The data went from 10 to 1,200 rows.",
        "`arm` gained the level `c`.",
        "Comparison of y: m is best. Before: unclear.",
        "`models.m.formula` changed from `y ~ 1` to `y ~ x`.",
        "In `m`, the prior of `b_x` and `b_z` went from `flat` to `normal(0, 1)`.",
        "In `m`, `helps` moved from 1.0 [0.0, 2.0] to 1.5 [0.0, 2.0].",
        "1 more estimate changed.",
    ]
