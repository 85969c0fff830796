"""Bayes factors for point hypotheses: the prior's density at the point over the posterior's."""

import math
from dataclasses import replace

import numpy as np
from scipy import stats

from posterity.arrays import Floats
from posterity.design.hypothesis import Hypothesis
from posterity.fitting.evidence import Estimate
from posterity.fitting.point_null import NoBayesFactor, PointNull, free_coefficients, point_null
from posterity.model.draws import Draws
from posterity.model.layout import names
from posterity.model.log_prior import effects_log_density
from posterity.model.model import Model
from posterity.model.ordering import in_order, threshold_gaps
from posterity.posterior.diagnostics import effective_size
from posterity.posterior.documents import Document

MOST_ERROR = 0.05

_ENOUGH_FROM_DRAWS = 0.025  # a weighted mean's error is itself noisy, so it must be well inside
_MOST_SDS_FROM_DRAWS = 6
_LARGEST_LOG = math.log(1e300)


def point_bayes_factor(model: Model, draws: Draws, hypothesis: Hypothesis, seed: int) -> Document:
    """Return `bf10` and its proportional error, or else why there is none, and a bound if any."""
    try:
        null = point_null(model, draws, hypothesis)
        prior = null.log_prior_density(np.random.default_rng(seed))
    except NoBayesFactor as reason:
        return {"bf10": None, "bf10_note": f"There is no Bayes factor, as {reason}."}
    centred = _centred(model, draws)
    null = null.just_inside(1e-6 * float(null.distance(centred).std()))
    posterior = _from_draws(model, draws, centred, null)
    if posterior.error > _ENOUGH_FROM_DRAWS:
        posterior = min(posterior, _from_slice(model, null, seed), key=lambda e: e.error)
    ratio = prior - posterior
    if ratio.error > MOST_ERROR:
        return _bound(prior, null.distance(centred))
    found = {"log_bf10": ratio.value, "bf10_error": ratio.error}
    if ratio.value > _LARGEST_LOG:
        note = "The Bayes factor is too large to write as a number; `log_bf10` holds its log."
        return {"bf10": None, "bf10_bound": math.exp(_LARGEST_LOG), "bf10_note": note} | found
    return {"bf10": math.exp(ratio.value)} | found


def _from_draws(model: Model, draws: Draws, centred: Draws, null: PointNull) -> Estimate:
    """Return the log density at the null by importance weighting, which needs no sampler.

    Each draw slides to the null along the posterior's own regression line, and the change in its
    joint density is its weight. See Chen (1994), doi:10.1080/01621459.1994.10476815.
    """
    distance = null.distance(centred)
    mean, sd = distance.mean(), distance.std()
    if model.spec.method != "sample" or not abs(mean) < _MOST_SDS_FROM_DRAWS * sd:
        return Estimate(math.nan, math.inf)
    slopes = (distance - mean) @ (centred.values - centred.values.mean(axis=0))
    slopes *= np.isin(draws.names, _moving(model, draws, null)) / (len(draws) * sd**2)
    slid = replace(centred, values=centred.values - np.outer(distance, slopes))
    low, high = _reference_range(null, distance, slid, Draws(draws.names, slopes[None]))
    for response in model.responses:
        slid = response.uncentred(slid)
    reference = stats.truncnorm.logpdf(distance, (low - mean) / sd, (high - mean) / sd, mean, sd)
    logs = np.where(
        low < high, reference + _log_joint(model, slid) - _log_joint(model, draws), -np.inf
    )
    if not np.isfinite(peak := logs.max()):
        return Estimate(math.nan, math.inf)
    weights = np.exp(logs - peak)
    independent = min(effective_size(weights.reshape(1, draws.chains, -1))[0], len(draws))
    return Estimate(
        float(peak + np.log(weights.mean())),
        float(stats.variation(weights) / math.sqrt(independent)),
    )


def _moving(model: Model, draws: Draws, null: PointNull) -> list[str]:
    """Return the coefficients that slide with the null's, and the group effects."""
    ordered = (names(r.layout.intercepts + r.layout.specific) for r in null.ordered)
    coefficients = free_coefficients(model).union(*ordered)
    unbounded = (
        p.name
        for p in model.parameters
        if (p.prior.lowest == -math.inf and not p.prior.joint) or p in null.weights
    )
    return [*coefficients.intersection(unbounded), *draws.names[len(model.parameters) :]]


def _reference_range(
    null: PointNull, distance: Floats, slid: Draws, slopes: Draws
) -> tuple[Floats, Floats]:
    """Return the distances that the reference density covers, on each draw's line to the null.

    Staying inside the range of the draws keeps the weights' variance finite. Staying where the
    thresholds are ordered keeps their mean right; if they cross at the null, the range is empty.
    """
    low, high = (np.full(len(distance), end) for end in np.quantile(distance, [0.01, 0.99]))
    for response in null.ordered:
        at_null, rates = threshold_gaps(response, slid), threshold_gaps(response, slopes)
        for gaps, (rate,) in zip(at_null, rates, strict=True):
            with np.errstate(divide="ignore", invalid="ignore"):
                closed = -gaps / rate
            low = np.maximum(low, closed[:, rate > 0].max(axis=1, initial=-np.inf))
            high = np.minimum(high, closed[:, rate < 0].min(axis=1, initial=np.inf))
        high = np.where(in_order(response, slid), high, low)
    return low, high


def _from_slice(model: Model, null: PointNull, seed: int) -> Estimate:
    """Return the log density at the null by bridge sampling, which reaches any tail."""
    from posterity.fitting.marginal import log_density_at

    responses = {parameter.response for parameter in null.weights}
    bounded = any(parameter.prior.lowest > -math.inf for parameter in null.weights)
    if len(responses) > 1 or null.ordered or (bounded and len(null.weights) > 1):
        return Estimate(math.nan, math.inf)
    weights = {parameter.name: weight for parameter, weight in null.weights.items()}
    return log_density_at(model.response(responses.pop()), weights, null.total, seed)


def _bound(prior: Estimate, distance: Floats) -> Document:
    """Bound the density by the mass between the null and the draws, given that the tail falls."""
    note = f"The Bayes factor could not be estimated to within {MOST_ERROR:.0%}."
    edge = np.quantile(distance * np.sign(distance.mean()), 0.01)
    if edge <= 0:
        return {"bf10": None, "bf10_note": f"{note} More draws may help."}
    most_density = 0.02 / edge  # twice the mass seen, for its Monte Carlo error
    return {"bf10": None, "bf10_bound": math.exp(prior.value) / most_density, "bf10_note": note}


def _centred(model: Model, draws: Draws) -> Draws:
    for response in model.responses:
        draws = response.centred(draws)
    return draws


def _log_joint(model: Model, draws: Draws) -> Floats:
    total = sum(model.log_priors(draws).values(), np.zeros(len(draws)))
    total += sum(effects_log_density(response, draws) for response in model.responses)
    for cells, log_likelihood in model.log_likelihood(draws):
        total += log_likelihood @ model.rows.weights[cells]
    return total
