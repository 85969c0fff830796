import numpy as np
import pytest

from posterity.errors import InputError
from posterity.fitting.validation import check_questions
from tests.support.known_fits import known_fit, model_of, study

SLOPE = np.random.default_rng(0).permutation(np.linspace(-1, 3, 2000))
FIT = known_fit("y ~ x + g + (1 | id)", study(), {"b_x": SLOPE})


def test_an_inequality_is_about_left_minus_right():
    above, below = FIT.hypothesis("exp(x) > 1"), FIT.hypothesis("exp(x) < 1")
    assert (above.prob, above.evidence_ratio) == pytest.approx((0.75, 3))
    assert (below.prob, below.evidence_ratio) == pytest.approx((0.25, 1 / 3))
    assert above.mean == below.mean == pytest.approx(np.expm1(SLOPE).mean())
    assert below.upper == pytest.approx(np.quantile(np.expm1(SLOPE), 0.975))
    assert above.rope is None


def test_a_certain_inequality_has_a_bound_for_its_odds():
    found = FIT.hypothesis("sigma > 0")
    assert (found.prob, found.evidence_ratio) == (1, None)
    assert 400 < found.evidence_ratio_bound < 2000


def test_the_meaning_explains_each_parameter():
    meanings = FIT.summary().meaning
    assert FIT.hypothesis("gb > 0").meaning == meanings["b_gb"]
    assert FIT.hypothesis("gb > gc + 1").meaning == (
        f"gb - (gc + 1), where gb is {meanings['b_gb']}; gc is {meanings['b_gc']}"
    )


def test_what_is_undefined_in_some_draws_has_no_figures():
    found = FIT.hypothesis("log(x) > 0")
    assert (found.median, found.prob) == (None, None)
    assert "500 of 2,000 draws" in found.note


@pytest.mark.parametrize("text", ["x = 0", "r_id[p1,Intercept] = 0"])
def test_an_equality_without_a_stated_prior_says_why_it_has_no_bayes_factor(text):
    found = FIT.hypothesis(text)
    assert found.bf10 is None
    assert "no Bayes factor" in found.bf10_note


def test_a_misspelt_parameter_is_refused_before_fitting():
    with pytest.raises(InputError, match=r"hypotheses\.h: There is no parameter `xx`"):
        check_questions(model_of("y ~ x", study(), hypotheses={"h": "xx > 0"}))
