"""Where to start looking for the posterior: rough values and scales from data and priors."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from posterity.arrays import Floats, Ints
from posterity.model import weighted
from posterity.model.default_priors import on_link_scale
from posterity.model.layout import Slots
from posterity.model.links import LINKS
from posterity.model.priors import bulk
from posterity.stan.problem import Problem
from posterity.stan.space import Conditioning, Space

_MOST_LEADING_THRESHOLDS = 100
_CONFLICT = 4  # prior SDs between the data's value and the prior's
_INFORMATION = 0.3  # roughly, in one binary or ordinal observation


def starting_spaces(problem: Problem) -> list[Space]:
    """Return a space centred where the data point.

    Where that conflicts with the priors, a continuous family can have a second mode, at which a
    large sigma explains the data away. Then a second space is centred where the priors point.
    """
    by_data = _Guess(problem, trust_priors=False)
    if problem.response.family.continuous and by_data.conflict > _CONFLICT:
        return [by_data.space(), _Guess(problem, trust_priors=True).space()]
    return [by_data.space()]


@dataclass(frozen=True)
class _Working:
    """The response as if it were normal on the predictor's scale."""

    y: Floats
    precision: Floats
    scale: float


class _Guess:
    """A guess of `value`, and a square root of its covariance."""

    def __init__(self, problem: Problem, trust_priors: bool) -> None:
        self.problem, self.trust_priors, self.conflict = problem, trust_priors, 0.0
        self.priors = list(problem.values.priors.values())
        self.value = np.zeros(len(self.priors))
        self.root = np.zeros((len(self.priors),) * 2)
        layout, at = problem.response.layout, problem.values.at

        design, places = _linear_design(problem)
        self.working = self._working(design, places)
        self._regress(places, design, self.working.y, self.working.precision)
        log_scale = np.full(len(problem.y), np.log(self.working.scale))
        spread_at = at(layout.spread_intercept + layout.spread)
        self._regress(spread_at, problem.spread_design, log_scale, 2 * problem.weights)
        self._guess_steps()
        self._guess_scales()

    def space(self) -> Space:
        problem, values = self.problem, self.problem.values
        centre, slopes = values.unconstrained(self._inside(self.value))
        spreads = np.linalg.norm(self.root, axis=1)
        loadings = (
            self.root
            / np.where(np.isfinite(values.lowest), np.maximum(slopes, spreads), 1)[:, None]
        )
        trailing = np.zeros(len(values), dtype=bool)
        if problem.response.family.cumulative:
            places = values.at(problem.response.layout.intercepts)
            centre[places], loadings[places, places] = _hazards(problem), _step_scales(problem)
            trailing[places] = len(places) > _MOST_LEADING_THRESHOLDS
        sigma = self.working.scale if problem.response.layout.sigma else 1.0
        resolution = self._log_sd_resolution()
        centre[problem.sd_at] = (centre[problem.sd_at] - resolution).clip(min=0)
        effects = sum(len(term.layout.effects) for term in problem.sampled)
        return Space(
            centre=np.pad(centre, (0, effects)),
            loadings=np.pad(loadings[:, ~trailing], ((0, effects), (0, 0))),
            trailing_at=np.flatnonzero(np.pad(trailing, (0, effects), constant_values=True)),
            trailing_scales=np.pad(loadings.diagonal()[trailing], (0, effects), constant_values=1),
            conditioning=tuple(
                Conditioning(
                    term.grams(sigma**2 * self.working.precision),
                    np.zeros(len(term.layout.effects)),
                    sparse.csr_array((1, 1)),
                )
                for term in problem.sampled
            ),
            log_sd_resolution=resolution,
            sigma=sigma,
        )

    def _log_sd_resolution(self) -> Floats:
        """Return the least value of each SD that the data or its prior could tell from 0."""
        problem, places = self.problem, self.problem.sd_at
        if not len(places):
            return np.empty(0)
        diagonals = (
            t.grams(self.working.precision).diagonal(axis1=1, axis2=2) for t in problem.terms
        )
        # The information on a variance at 0 is half the sum of its levels' squared precisions.
        information = np.concatenate(
            [np.square(diagonal).sum(axis=0) / 2 for diagonal in diagonals]
        )
        by_data = information.clip(min=1e-100) ** -0.25
        value = self.value.copy()
        value[places] = np.minimum(by_data, 2 * self._prior_bulk(places, by_data)[1])
        return problem.values.unconstrained(self._inside(value))[0][places]

    def _working(self, design: Floats, places: Ints) -> _Working:
        response, weights = self.problem.response, self.problem.weights
        family, offset = response.family, response.inputs.mean.offset
        if family.support == "count":
            return _Working(np.log(response.y + 0.5) - offset, weights * (response.y + 0.5), 1)
        if family.ordinal:
            return _Working(np.zeros(len(weights)), weights * _INFORMATION, 1)
        if not family.continuous:
            trials = weights * (response.inputs.trials if len(response.inputs.trials) else 1)
            share = np.array([(weights @ response.y + 0.5) / (trials.sum() + 1)])
            return _Working(LINKS[family.link].quantile(share) - offset, trials * _INFORMATION, 1)
        y = on_link_scale(family, response.y) - offset
        spread = float(weighted.sd(y, response.weights)) or 1.0
        self._regress(places, design, y, weights / (1e-4 * spread) ** 2)
        squares = weights @ np.square(y - design @ self.value[places])
        spare = weights.sum() - len(places)
        scale = max(float(np.sqrt(squares / spare)), 1e-8 * spread) if spare > 1 else spread
        return _Working(y, weights / scale**2, scale)

    def _regress(self, places: Ints, design: Floats, y: Floats, precision: Floats) -> None:
        """Guess coefficients by least squares, with each prior as one more observation."""
        if not len(places):
            return
        root = np.sqrt(precision)[:, None]
        data = _triangle(root * np.column_stack([design, y]))
        reach = np.linalg.norm(data[:, :-1], axis=0)
        median, spread = self._prior_bulk(places, 1e6 / np.where(reach > 0, reach, 1e6))
        both = _triangle(np.vstack([data, np.column_stack([np.diag(1 / spread), median / spread])]))
        inverse = np.linalg.inv(both[: len(places), :-1])
        estimate = inverse @ both[: len(places), -1]
        self.conflict = max(self.conflict, np.abs((estimate - median) / spread).max())
        proper = [self.priors[place].proper for place in places]
        self.value[places] = np.where(self.trust_priors and proper, median, estimate)
        self.root[np.ix_(places, places)] = inverse

    def _prior_bulk(self, places: Ints, flat_spreads: Floats) -> tuple[Floats, Floats]:
        """Return the priors' medians and SDs; a flat prior is a very wide one at 0."""
        low, median, high = np.array(
            [
                bulk(self.priors[place]) if self.priors[place].proper else (-flat, 0, flat)
                for place, flat in zip(places, flat_spreads, strict=True)
            ]
        ).T
        return median, (high - low) / 2

    def _guess_steps(self) -> None:
        """Start thresholds and cs() coefficients at 0; cumulative thresholds are set in `space`."""
        response = self.problem.response
        if response.family.ordinal:
            scales = _step_scales(self.problem)
            sizes = _magnitudes(response.inputs.mean.specific, self.problem.weights)
            self._set(response.layout.intercepts, 0, scales)
            self._set(response.layout.specific, 0, np.outer(1 / sizes, scales).ravel())

    def _guess_scales(self) -> None:
        problem, layout, scale = self.problem, self.problem.response.layout, self.working.scale
        self._set(layout.sigma, scale, scale / np.sqrt(2 * problem.weights.sum()))
        for slot in layout.extra:
            value = {"nu": 10.0, "shape": 5.0, "ndt": problem.response.y.min() / 10}[slot.kind]
            self._set((slot,), value, value / 3)
        for simplex in layout.simplexes:
            self._set(simplex[:-1], 1 / np.arange(len(simplex), 1, -1), 0.1)
        for term in problem.terms:
            sds = scale / 2 / _magnitudes(term.matrix.values, problem.weights)
            self._set(term.layout.sds, sds, sds / np.sqrt(term.levels))
            self._set(term.layout.correlations, 0, 1 / np.sqrt(term.levels))

    def _set(self, slots: Slots, value: Floats | float, scale: Floats | float) -> None:
        places = self.problem.values.at(slots)
        self.value[places], self.root[places, places] = value, scale

    def _inside(self, value: Floats) -> Floats:
        """Move each value that is out of its range a little way into it."""
        lowest, highest = self.problem.values.lowest, self.problem.values.highest
        margin = np.minimum(np.linalg.norm(self.root, axis=1), (highest - lowest) / 10)
        value = np.where(value <= lowest, lowest + margin, value)
        return np.where(value >= highest, highest - margin, value)


def _linear_design(problem: Problem) -> tuple[Floats, Ints]:
    """Return the design with one column for each coefficient, mo() taking equal steps."""
    columns = problem.columns
    places, first, widths = np.unique(columns.owners, return_index=True, return_counts=True)
    if not len(columns.steps):
        return columns.matrix, places
    return np.add.reduceat(columns.matrix, first, axis=1) / widths, places


def _triangle(matrix: Floats) -> Floats:
    """Return the R of a QR decomposition."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _magnitudes(columns: Floats, weights: Floats) -> Floats:
    squares = weights @ np.square(columns) / weights.sum()
    return np.sqrt(np.where(squares > 0, squares, 1))


def _category_counts(problem: Problem) -> tuple[Floats, Floats]:
    """Return the observations in each category but the last, and those above it, with a prior's."""
    response = problem.response
    counts = np.bincount(response.y.astype(int), problem.weights, len(response.categories))
    padded = counts.astype(float) + (response.concentration or 1.0)
    return padded[:-1], padded[:0:-1].cumsum()[::-1]


def _hazards(problem: Problem) -> Floats:
    at, above = _category_counts(problem)
    return np.log(at / above)


def _step_scales(problem: Problem) -> Floats:
    """Return the SD of each hazard: that of the logit of a beta, nearly."""
    return np.sqrt(sum(1 / n + 0.6 / n**2 for n in _category_counts(problem)))
