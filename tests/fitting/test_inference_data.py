import arviz_stats
import numpy as np
import pytest
from matplotlib import pyplot

from posterity.errors import InputError
from tests.support.known_fits import known_fit, study

TABLE = study(30).assign(n=np.arange(30) % 3 + 1)
NEAR_TRUTH = {"b_Intercept": np.random.default_rng(0).normal(5, 0.1, 2000), "sigma": 1.3}


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
def test_arviz_summarises_and_cross_validates_a_fit():
    fit = known_fit("y ~ 1 + (1 + x || id)", TABLE, NEAR_TRUTH, counts="n")
    tree = fit.to_arviz()
    assert tree.log_likelihood["y"].shape == (4, 500, 60)
    assert np.array_equal(tree.observed_data["y"], TABLE.y.repeat(TABLE.n))
    assert np.array_equal(
        tree.posterior["r_id__x"].sel(id="p2").values.ravel(), fit.draws["r_id[p2,x]"]
    )
    theirs = arviz_stats.summary(tree, var_names=["b_Intercept"], round_to="none")
    shared = ["mean", "ess_bulk"]
    assert list(theirs.loc["b_Intercept", shared]) == pytest.approx(
        list(fit.summary().loc["b_Intercept", shared])
    )
    assert arviz_stats.loo(tree).elpd == pytest.approx(fit.loo().elpd, abs=0.02)


def test_arviz_draws_traces():
    from arviz_plots import plot_trace

    tree = known_fit("y ~ 1", TABLE).to_arviz()
    figure = plot_trace(tree, backend="matplotlib").viz["figure"].item()
    assert [len(axes.lines) for axes in figure.axes] == [4, 4]
    pyplot.close(figure)


def test_a_level_may_hold_a_slash():
    tree = known_fit("y ~ g", TABLE.replace({"g": {"b": "b/c"}})).to_arviz()
    assert "b_gb\N{DIVISION SLASH}c" in tree.posterior


def test_arviz_gets_observed_ratings_and_not_their_indexes():
    tree = known_fit("rating ~ 1", TABLE, family="cumulative").to_arviz()
    assert np.array_equal(tree.observed_data["rating"], TABLE.rating)


def test_arviz_is_refused_a_log_likelihood_that_would_exhaust_memory():
    fit = known_fit("y ~ 1", TABLE.assign(n=10**6), counts="n")
    with pytest.raises(InputError, match="log_likelihood=False"):
        fit.to_arviz()
    assert list(fit.to_arviz(log_likelihood=False).children) == ["posterior"]
