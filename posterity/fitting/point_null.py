"""A point hypothesis as a weighted sum of the coefficients that the priors are on."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, stats

from posterity.arrays import Floats
from posterity.design.hypothesis import Hypothesis
from posterity.errors import listed
from posterity.fitting.evidence import Estimate
from posterity.model.draws import Draws
from posterity.model.layout import names
from posterity.model.model import Model
from posterity.model.ordering import in_order
from posterity.model.parameters import COEFFICIENT_KINDS, INTERCEPT_KINDS, Parameter
from posterity.model.prior_draws import propose
from posterity.model.priors import bulk
from posterity.model.response import Response

_PRIOR_DRAWS = 400_000
_ORDERED_VALUES = 2_000_000  # prior draws times parameters, where the thresholds' order matters


class NoBayesFactor(Exception):
    """Why a hypothesis has no Savage-Dickey ratio."""


@dataclass(frozen=True)
class PointNull:
    """The hypothesis that the weighted coefficients add up to `total`. Intercepts are centred.

    `ordered` are the cumulative responses whose cs() coefficients it involves.
    """

    weights: dict[Parameter, float]
    total: float
    ordered: tuple[Response, ...]

    def distance(self, centred: Draws) -> Floats:
        terms = centred.columns([parameter.name for parameter in self.weights])
        return np.asarray(terms @ list(self.weights.values()) - self.total)

    def just_inside(self, margin: float) -> "PointNull":
        """Move a null at the very end of its priors' range into it, to approach it from there."""
        ends = [(w * p.prior.lowest, w * p.prior.highest) for p, w in self.weights.items()]
        lowest, highest = np.sort(ends).sum(axis=0)
        return replace(self, total=min(max(self.total, lowest + margin), highest - margin))

    def log_prior_density(self, rng: np.random.Generator) -> Estimate:
        """Exact for one coefficient or for normal priors, and else from the conditional density."""
        if self.ordered:
            return self._log_ordered_density(rng)
        if len(self.weights) > 1 and all(p.prior.name == "normal" for p in self.weights):
            means, sds = np.array(
                [np.multiply(w, p.prior.arguments) for p, w in self.weights.items()]
            ).T
            return Estimate(float(stats.norm.logpdf(self.total, means.sum(), math.hypot(*sds))), 0)
        return _log_mean(self._solved(lambda p: p.prior.draw(_PRIOR_DRAWS, rng))[1])

    def _log_ordered_density(self, rng: np.random.Generator) -> Estimate:
        """Return the conditional density, of priors that are cut down to ordered thresholds."""
        count = _ORDERED_VALUES // sum(len(response.parameters) for response in self.ordered)
        proposed, admitted = zip(*(propose(r, count, rng) for r in self.ordered), strict=True)
        draws = Draws.of([(own.names, own.values) for own in proposed])
        if not (kept := np.all(admitted, axis=0)).any():
            raise NoBayesFactor("draws from the priors almost never keep the thresholds ordered")
        values, logs = self._solved(
            lambda p: draws[p.name] if p.name in draws.names else p.prior.draw(count, rng)
        )
        if self._widest.name in draws.names:
            draws = draws.replace({self._widest.name: values})
        still = np.all([in_order(response, draws) for response in self.ordered], axis=0)
        return _log_mean(np.where(still, logs, -np.inf)) - _log_mean(np.where(kept, 0, -np.inf))

    @property
    def _widest(self) -> Parameter:
        return max(self.weights, key=lambda p: abs(self.weights[p]) * np.ptp(bulk(p.prior)))

    def _solved(self, draw: Callable[[Parameter], Floats]) -> tuple[Floats, Floats]:
        """Draw the others; return the widest coefficient at the null, and the log density there."""
        widest = self._widest
        others = (weight * draw(p) for p, weight in self.weights.items() if p != widest)
        values = (self.total - sum(others, np.zeros(1))) / self.weights[widest]
        return values, widest.prior.log_density(values) - math.log(abs(self.weights[widest]))


def _log_mean(logs: Floats) -> Estimate:
    if not np.isfinite(peak := logs.max()):
        raise NoBayesFactor("the prior's density at the hypothesis is zero or infinite")
    densities = np.exp(logs - peak)
    error = stats.variation(densities) / math.sqrt(len(densities))
    return Estimate(float(peak + np.log(densities.mean())), float(error))


def point_null(model: Model, draws: Draws, hypothesis: Hypothesis) -> PointNull:
    by_name = {parameter.name: parameter for parameter in model.parameters}
    allowed = free_coefficients(model).union(*(names(r.layout.specific) for r in model.responses))
    if others := [name for name in hypothesis.parameters if name not in allowed]:
        raise NoBayesFactor(f"{listed(others)} is not a coefficient with a prior of its own")
    if linear := hypothesis.linear():
        weights, total = _centred_weights(model, linear[0]), -linear[1]
    elif len(hypothesis.parameters) == 1:
        (name,) = hypothesis.parameters
        weights, total = _centred_weights(model, {name: 1.0}), _root(hypothesis, draws[name])
    else:
        raise NoBayesFactor("it is neither linear in the coefficients nor monotone in one")
    if not weights:
        raise NoBayesFactor("it does not depend on any coefficient")
    ordered = tuple(
        r
        for r in model.responses
        if r.family.cumulative and weights.keys() & names(r.layout.specific)
    )
    if flat := [p.name for r in ordered for p in r.parameters.values() if not p.prior.proper]:
        raise NoBayesFactor(f"the prior of {listed(flat)} is flat")
    specific = (name for response in ordered for name in names(response.layout.specific))
    involved = map(by_name.__getitem__, dict.fromkeys([*weights, *specific]))
    if unstated := [p.name for p in involved if not (p.stated and p.prior.proper)]:
        raise NoBayesFactor(f"no proper prior is stated for {listed(unstated)}")
    return PointNull({by_name[name]: weight for name, weight in weights.items()}, total, ordered)


def free_coefficients(model: Model) -> set[str]:
    """Return the coefficients and intercepts that no ordering of thresholds constrains."""
    ordered = [
        r.layout.intercepts + r.layout.specific for r in model.responses if r.family.cumulative
    ]
    coefficients = {
        p.name for p in model.parameters if p.kind in COEFFICIENT_KINDS + INTERCEPT_KINDS
    }
    return coefficients.difference(*map(names, ordered))


def _centred_weights(model: Model, weights: dict[str, float]) -> dict[str, float]:
    """Rewrite weights on reported intercepts as weights on centred ones and on the slopes."""
    centred = defaultdict(float, weights)
    for response in model.responses:
        layout, sign = response.layout, 1 if response.family.ordinal else -1
        for intercepts, slopes, means in (
            (layout.intercepts, layout.population, sign * response.means),
            (layout.spread_intercept, layout.spread, -response.spread_means),
        ):
            weight = sum(weights.get(name, 0) for name in names(intercepts))
            for name, mean in zip(names(slopes), means.tolist(), strict=True):
                centred[name] += weight * mean
    largest = max(map(abs, weights.values()), default=0)
    return {name: w for name, w in centred.items() if abs(w) > 1e-13 * largest}


def _root(hypothesis: Hypothesis, values: Floats) -> float:
    """Return the one value of the coefficient at which a monotone hypothesis holds."""
    reach = values.std() * np.geomspace(0.01, 1e6, 400)
    grid = np.unique(np.concatenate([values.mean() - reach, values.mean() + reach, [0]]))

    def at(x: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.asarray(hypothesis.evaluate(lambda _: x))

    grid = grid[np.isfinite(at(grid))]
    heights = at(grid)
    rises = np.diff(heights)
    if (rises > 0).any() == (rises < 0).any():
        raise NoBayesFactor("it is not monotone in its coefficient")
    if not heights.min() < 0 < heights.max():
        raise NoBayesFactor("no value of its coefficient makes it true")
    after = int(np.argmax(np.sign(heights) != np.sign(heights[0])))
    tolerance = 1e-10 * values.std()
    return float(
        optimize.brentq(
            lambda x: at(np.array([x]))[0], grid[after - 1], grid[after], xtol=tolerance
        )
    )
