"""Bayes factors that reduce to nested one-dimensional integrals.

Given the residual precision, an orthogonal design's strata are independent; given also the g of
a stratum's random term, so are the fixed terms inside it. Three nested integrals therefore serve
any number of g's. A model with one g needs one integral, whatever the design.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import lgamma

import numpy as np

from posterity.arrays import Floats
from posterity.gprior.likelihood import Likelihood, rounding_error
from posterity.gprior.prior import Evidence, log_prior, scale_of
from posterity.gprior.quadrature import NEGLIGIBLE, TOLERANCE, log_integral
from posterity.gprior.space import Terms
from posterity.gprior.strata import Space, Stratum
from posterity.spec.models import Scales

_MODELS_AT_ONCE = 256
_PRECISIONS_AT_ONCE = 8
_LEAST_RESIDUAL = 1e-20


def orthogonal_evidence(
    strata: Sequence[Stratum], models: Sequence[Terms], scales: Scales
) -> list[Evidence]:
    """Return the Bayes factor of each model, with every random term, against the intercept."""
    values: list[float] = []
    for start in range(0, len(models), _MODELS_AT_ONCE):
        values.extend(_over_precision(strata, models[start : start + _MODELS_AT_ONCE], scales))
    return [
        Evidence(float(value), TOLERANCE * (len(strata) + len(model)))
        for value, model in zip(values, models, strict=True)
    ]


def single_g_evidence(likelihood: Likelihood, scales: Scales, unexplained: float) -> Evidence:
    """Return the Bayes factor against the intercept of any model with one g, as a regression is."""
    scale = scale_of(likelihood.owners[0], scales)

    def log_f(log_g: Floats) -> Floats:
        return log_prior(log_g, scale) + likelihood(log_g[:, None])

    products = likelihood.products
    df = len(likelihood.columns) + len(products.blocks) * products.blocks.shape[1]
    # That df is only an upper bound, and a saturated model's tail is as heavy as the prior's.
    low, high, width = _g_range(scale, df, np.exp(2 * NEGLIGIBLE) / unexplained)
    noise = rounding_error(products.n, unexplained)
    return Evidence(float(log_integral(log_f, low, high, width, noise)), TOLERANCE + noise)


def _over_precision(strata: Sequence[Stratum], models: Sequence[Terms], scales: Scales) -> Floats:
    shape = sum(stratum.space.df for stratum in strata) / 2
    parts = [_Part.of(stratum, models, scales) for stratum in strata]

    def log_f(log_precision: Floats) -> Floats:
        precision = np.exp(log_precision)
        gamma = shape * (log_precision - np.log(2)) - lgamma(shape)
        return np.asarray(gamma + sum(part.log_likelihood(precision) for part in parts))

    # Given the g's, the precision is gamma(shape, Q / 2), and Q lies between this and 1.
    least = max(parts[0].ss.min(), _LEAST_RESIDUAL)
    margin = NEGLIGIBLE / shape + np.sqrt(2 * NEGLIGIBLE / shape)
    low, high = np.log(2 * shape) - margin, np.log(2 * shape / least) + margin
    return log_integral(log_f, low, high, shape**-0.5, rounding_error(2 * shape))


@dataclass(frozen=True, eq=False)
class _Part:
    """One stratum under each distinct choice that the models make among its fixed terms."""

    stratum: Stratum
    scales: Scales
    chosen: Floats
    """(choices, terms): 1 where the choice has the term."""
    df: Floats
    ss: Floats
    """(choices,): what the chosen terms leave of the stratum."""
    choice_of: list[int]

    @classmethod
    def of(cls, stratum: Stratum, models: Sequence[Terms], scales: Scales) -> "_Part":
        choices: dict[tuple[bool, ...], int] = {}
        keys = (tuple(term in held for term in stratum.fixed) for held in map(set, models))
        choice_of = [choices.setdefault(key, len(choices)) for key in keys]
        chosen, spaces = np.array(list(choices), dtype=np.float64), stratum.fixed.values()
        df = stratum.space.df - chosen @ [space.df for space in spaces]
        ss = np.maximum(stratum.space.ss - chosen @ [space.ss for space in spaces], 0) * (df > 0)
        return cls(stratum, scales, chosen, df, ss, choice_of)

    def log_likelihood(self, precision: Floats) -> Floats:
        """Return (models, precisions) log likelihoods, with this stratum's g's integrated out."""
        if self.stratum.term is None:
            return self._given(precision, np.ones(1))[self.choice_of, :, 0]
        # Nearby precisions share a short stretch of the grid, which matters with a grid per term.
        at_once = _PRECISIONS_AT_ONCE if self.stratum.fixed else len(precision)
        batches = np.split(precision, range(at_once, len(precision), at_once))
        return np.hstack([self._over_random_g(batch) for batch in batches])[self.choice_of]

    def _over_random_g(self, precision: Floats) -> Floats:
        space, scale = self.stratum.space, self.scales.random

        def log_f(log_g: Floats) -> Floats:
            return log_prior(log_g, scale) + self._given(precision, 1 + space.gain * np.exp(log_g))

        largest = precision.max() * space.ss / space.gain
        return log_integral(log_f, *_g_range(scale, space.df, largest), rounding_error(space.df))

    def _given(self, precision: Floats, inflation: Floats) -> Floats:
        """Return (choices, precisions, inflations) log likelihoods.

        The inflation is the stratum's variance as a multiple of the residual variance.
        """
        df, ss = self.df[:, None, None], self.ss[:, None, None]
        values = -(df * np.log(inflation) + ss * precision[:, None] / inflation) / 2
        for chosen, space in zip(self.chosen.T, self.stratum.fixed.values(), strict=True):
            if chosen.any():
                values[chosen > 0] += _over_fixed_g(space, self.scales.fixed, precision, inflation)
        return np.asarray(values)


def _over_fixed_g(space: Space, scale: float, precision: Floats, inflation: Floats) -> Floats:
    def log_f(log_g: Floats) -> Floats:
        variance = inflation[:, None] + space.gain * np.exp(log_g)
        shared = log_prior(log_g, scale) - space.df / 2 * np.log(variance)
        return np.asarray(shared - precision[:, None, None] * (space.ss / 2 / variance))

    largest = max(precision.max() * space.ss, inflation.max()) / space.gain
    return log_integral(log_f, *_g_range(scale, space.df, largest), rounding_error(space.df))


def _g_range(scale: float, df: int, largest: float) -> tuple[float, float, float]:
    """Return bounds on log g and the least width of its peak, where data suggest g <= `largest`."""
    low = np.log(scale**2 / (4 * (NEGLIGIBLE + df)))
    high = np.log(max(largest, scale**2, 1)) + 1 + 2 * NEGLIGIBLE / (df + 1)
    return low, high, (2 / (df + 1)) ** 0.5
