"""Predictive checks that suit the response's family."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from posterity.arrays import Floats, Ints
from posterity.design.levels import level_codes
from posterity.errors import InputError, suggestion
from posterity.fitting.effect_figures import small_factors
from posterity.model.response import Response
from posterity.plots.notation import first_of
from posterity.plots.predictive import bar_check, cumulative_check, density_check, violin_check

if TYPE_CHECKING:
    from posterity.fitting.fit import Fit

_REPLICATES = 100
_MOST_OBSERVATIONS = 5_000
_MOST_VALUES = 10_000_000
_MOST_COUNT_BINS = 25
_SMALLEST_VIOLIN = 5


def improper_prior() -> InputError:
    """Return the refusal of a figure that needs draws from the prior."""
    return InputError("A flat prior cannot be drawn from. Give every parameter a proper prior.")


def plot_predictive(fit: "Fit", response: str | None = None) -> Figure:
    """Draw the observed response beside data simulated from the posterior."""
    return _check(fit, fit.model.response(response), prior=False)


def plot_prior_predictive(fit: "Fit", response: str | None = None) -> Figure:
    """Draw the observed response beside data simulated from the priors."""
    return _check(fit, fit.model.response(response), prior=True)


def plot_violins(fit: "Fit", by: str | None = None, response: str | None = None) -> Figure:
    """Draw the posterior predictive check for each level of `by`, by default the first factor."""
    modelled = fit.model.response(response)
    factors = small_factors(modelled)
    if not modelled.family.continuous or not factors:
        raise InputError('Violins need a continuous response and a factor. Use "predictive".')
    by = by or factors[0]
    if by not in factors:
        raise InputError(f"`{by}` is not a factor of a few levels. {suggestion(by, factors)}")
    cells, observed, simulated, note = _replicates(fit, modelled, prior=False)
    levels = modelled.levels[by]
    codes = level_codes(fit.model.rows.cells[by], levels)[cells]
    # The outline of a handful of values would show each of them.
    few = np.bincount(codes, minlength=len(levels))[codes] < _SMALLEST_VIOLIN
    groups = pd.Series(
        pd.Categorical.from_codes(np.where(few, -1, codes), pd.Index(levels)), name=by
    )
    left_out = f"Levels with under {_SMALLEST_VIOLIN} observations are empty." if few.any() else ""
    notes = ["Lines mark the medians.", left_out, note]
    return violin_check(observed, simulated, groups, modelled.name, notes)


def _check(fit: "Fit", response: Response, prior: bool) -> Figure:
    _, observed, simulated, note = _replicates(fit, response, prior)
    if response.family.continuous:
        # Priors can be far wider than the data, and their densities then too flat to see.
        return (cumulative_check if prior else density_check)(
            observed, simulated, response.name, [note]
        )
    if response.categories:
        seen, made = observed.astype(np.int64), simulated.astype(np.int64)
        return bar_check(seen, made, response.categories, response.name, [note])
    starts, labels = _count_bins(observed)
    seen, made = (np.searchsorted(starts[1:], y, side="right") for y in (observed, simulated))
    return bar_check(seen, made, labels, response.name, [note])


def _replicates(fit: "Fit", response: Response, prior: bool) -> tuple[Ints, Floats, Floats, str]:
    """Return the cells, responses and replicates of a bounded sample, and a note if it is one."""
    affordable = _MOST_VALUES // (_REPLICATES * max(1, len(response.categories)))
    most = int(np.clip(affordable, _MOST_OBSERVATIONS // 10, _MOST_OBSERVATIONS))
    drawn = fit.replicates(_REPLICATES, response.name, prior, most)
    if drawn is None:
        raise improper_prior()
    note = first_of(len(drawn.observed), fit.model.rows.n, "observations, chosen at random")
    return drawn.cells, drawn.observed, drawn.simulated, note


def _count_bins(observed: Floats) -> tuple[list[int], list[str]]:
    """Return the least count of each bin, and its label. The outer bins hold the tails."""
    low, high = (int(end) for end in np.quantile(observed, [0.005, 0.995]))
    low = low if low > _MOST_COUNT_BINS else 0
    step = 1 + (high + 1 - low) // _MOST_COUNT_BINS
    starts = list(range(low, high + step + 1, step))
    labels = [f"{start}" if step == 1 else f"{start} to {start + step - 1}" for start in starts]
    if low:
        labels[0] = f"≤ {starts[1] - 1}"
    return starts, [*labels[:-1], f"≥ {starts[-1]}"]
