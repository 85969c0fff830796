import numpy as np
import pandas as pd
import pytest
from scipy.linalg import null_space
from scipy.special import softmax

import posterity
from posterity.gprior import design, sampling
from tests.support.anova import Definition, crossed


@pytest.mark.parametrize("wide", [False, True])
def test_draws_have_the_moments_of_the_definition(monkeypatch, wide):
    monkeypatch.setattr(sampling, "_WIDE", 0 if wide else 100)
    table = crossed({"A": 3, "ID": 5}, {"A": 1, "ID": 1, "x": 1}, repeats=2, keep=0.8)
    table["x"] += 7
    truth = Definition(table, ["A", "ID", "x"])
    log_g, log_mass = truth.grid(step=0.8, top=9)
    log_bf, precision, mean, residual = truth.given(log_g)
    weights, sigma2 = softmax(log_bf + log_mass), residual / (len(table) - 3)
    to_effects = np.zeros((10, 8))
    to_effects[0], to_effects[1:4, :2] = -truth.means, null_space(np.ones((1, 3)))
    to_effects[4:, 2:] = np.eye(6)
    means = mean @ to_effects.T + np.eye(10)[0] * table["y"].mean()
    spread = np.einsum("ij,gjk,ik->gi", to_effects, np.linalg.inv(precision), to_effects)
    variances = sigma2[:, None] * (spread + np.eye(10)[0] / len(table))
    expected = weights @ means
    sd = np.sqrt(weights @ (variances + (means - expected) ** 2))

    draws = posterity.anova("y ~ A + x + (1 | ID)", table).draws
    names = ["mu", *(f"A[A{k}]" for k in (1, 2, 3)), *(f"ID[ID{k}]" for k in range(1, 6)), "x"]
    np.testing.assert_allclose((draws[names].mean() - expected) / sd, 0, atol=0.1)
    np.testing.assert_allclose(draws[names].std(), sd, rtol=0.1)
    assert draws["sigma2"].mean() == pytest.approx(weights @ sigma2, rel=0.04)


def test_named_effects_add_up_to_the_rows():
    effects = dict.fromkeys(["A", "B", "A:B", "ID", "ID:A", "item"], 50)
    table = crossed({"A": 3, "B": 2, "ID": 4, "item": 3}, effects, keep=0.9)
    result = posterity.anova("y ~ A * B + (1 | ID) + (1 | A:ID) + (1 | item)", table, models="top")
    means = result.draws.mean()

    def effect(term):
        names = [":".join(f"{v}[{row[v]}]" for v in term.split(":")) for _, row in table.iterrows()]
        return means[names].to_numpy()

    assert np.std(table["y"] - means["mu"] - sum(map(effect, effects))) < 1.2
    for names in (["A[A1]:B[B1]", "A[A1]:B[B2]"], [f"ID[ID2]:A[A{k}]" for k in (1, 2, 3)]):
        np.testing.assert_allclose(result.draws[names].sum(axis=1), 0, atol=1e-9)
    assert not any(name.startswith(("ID", "item", "g_")) for name in result.summary().index)


def test_a_seed_decides_the_draws_and_not_the_bayes_factors():
    table = crossed({"A": 2, "ID": 5}, repeats=2, keep=0.9)
    first, again, other = (posterity.anova("y ~ A + (1 | ID)", table, seed=s) for s in (1, 1, 2))
    pd.testing.assert_frame_equal(first.draws, again.draws)
    assert not first.draws.equals(other.draws)
    assert first.models.equals(other.models)


def test_random_effects_past_the_limit_are_left_out_with_a_note(monkeypatch):
    monkeypatch.setattr(design, "_MOST_RANDOM_EFFECTS", 10)
    result = posterity.anova("y ~ A + (1 | ID) + (1 | ID:A)", crossed({"A": 2, "ID": 5}, repeats=2))
    assert [name for name in result.draws if "ID[ID1]" in name] == ["ID[ID1]"]
    assert "`ID:A` are in every model but not in the draws" in result.notes[0]
