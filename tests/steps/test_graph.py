import pandas as pd

from posterity.steps.graph import first_steps
from posterity.steps.plan import plan_file
from tests.support.stores import new_store
from tests.support.study import study_rows

ANALYSIS = """
name = "study"
data.source = "study.parquet"
models.dose.formula = "y ~ dose"
anova.dose.formula = "y ~ dose"
"""


def keys_for(folder, rows, analysis=ANALYSIS):
    rows.to_parquet(folder / "study.parquet")
    (folder / "study.toml").write_text(analysis)
    plan = plan_file(folder / "study.toml", new_store(folder))
    return {step.kind: step.key for step in first_steps(plan)}


def test_levels_that_the_source_reorders_make_every_step_stale(tmp_path):
    rows = study_rows()
    first, second = (
        keys_for(tmp_path, rows.assign(dose=pd.Categorical(rows.dose, levels, ordered=True)))
        for levels in (["none", "<5", "very high"], ["very high", "<5", "none"])
    )
    assert not first.items() & second.items()


def test_an_anova_is_stale_after_a_change_to_its_scales_or_its_dropped_rows(tmp_path):
    rows = study_rows()
    keys = [
        keys_for(tmp_path, rows),
        keys_for(tmp_path, rows, ANALYSIS + "anova.dose.scales.fixed = 1.0"),
        keys_for(tmp_path, pd.concat([rows, rows[:1].assign(y=float("nan"))])),
    ]
    assert len({found["anova"] for found in keys}) == 3
