import numpy as np
import pytest

import posterity


def test_gives_labelled_matrices():
    result = posterity.contrasts(["a", "b", "c"], {"up": "b ~ a", "next": "c ~ b"})
    assert result.matrix.loc["a"].to_dict() == pytest.approx({"up": -2 / 3, "next": -1 / 3})
    assert result.hypotheses.loc["next"].to_dict() == {"a": 0, "b": -1, "c": 1}
    assert (result.centred, result.orthogonal, result.assumed_zero) == (True, False, ())


def test_takes_arrays_and_numbers():
    result = posterity.contrasts(np.array([1.0, 2.0]), {"step": np.arange(2)}, orthogonalise=True)
    assert result.matrix["step"].to_dict() == pytest.approx({"1": -0.5, "2": 0.5})


def test_prints_fractions_meanings_and_assumptions():
    text = repr(posterity.contrasts(["a", "b", "c"], {"rest": "(b + c) / 2 ~ a"}))
    assert "-2/3" in text
    assert "rest: (mean(b) + mean(c)) / 2 - mean(a)" in text
    assert "Assumed to be zero: `mean(c) - mean(b)`" in text


def test_many_levels_print_briefly():
    assert len(repr(posterity.contrasts(range(200), "sum")).splitlines()) < 40


def test_levels_stay_text_in_a_notebook():
    html = posterity.contrasts(["<b>x</b>", "y"])._repr_html_()
    assert "&lt;b&gt;x" in html
    assert "<b>" not in html


def test_plots_the_contrast_matrix():
    (axes,) = posterity.contrasts(["a", "b"], "sum").plot().axes
    assert {"1", "-1"} <= {text.get_text() for text in axes.texts}


@pytest.mark.parametrize(
    ("levels", "coding", "message"),
    [
        (["a", "b"], "helmart", "Did you mean `helmert`"),
        (["a", "a"], "sum", "more than once"),
        (["a"], "sum", "two levels or more"),
        (None, "sum", "two levels or more"),
        (range(1001), "sum", "1,001 levels"),
    ],
)
def test_refuses(levels, coding, message):
    with pytest.raises(posterity.InputError, match=message):
        posterity.contrasts(levels, coding)
