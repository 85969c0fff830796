import numpy as np
import pytest

from posterity.posterior.weights import akaike_weights, stacking_weights


def test_stacking_finds_the_true_mixture_and_ignores_a_useless_model():
    # 0.25 * 0.9 + 0.75 * 0.1 is the observed share of successes.
    densities = np.array([[0.9, 0.1, 0.01], [0.1, 0.9, 0.01]])
    found = stacking_weights(np.log(densities) - 800, np.array([30, 70]))
    assert found == pytest.approx([0.25, 0.75, 0], abs=1e-6)


def test_a_model_that_alone_explains_a_row_keeps_its_share():
    elpd = np.array([[0.0, -5000.0], [-5000.0, 0.0]])
    assert stacking_weights(elpd, np.array([9999, 1])) == pytest.approx([0.9999, 1e-4], rel=1e-3)


def test_akaike_weights_follow_differences():
    assert akaike_weights(np.array([-1e4, -1e4 - np.log(3)])) == pytest.approx([0.75, 0.25])
