"""Bayes factors against the null model, each by the quickest route that its design allows."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import hypot

import numpy as np

from posterity.gprior.columns import Term
from posterity.gprior.design import AnovaDesign
from posterity.gprior.likelihood import Likelihood, rounding_error
from posterity.gprior.prior import Evidence
from posterity.gprior.quadrature import log_sum
from posterity.gprior.separable import orthogonal_evidence, single_g_evidence
from posterity.gprior.space import Terms
from posterity.gprior.strata import find_strata
from posterity.spec.models import Scales

# Shares of the error bound. Their squares sum to less than 1, which leaves room for rounding.
_NULL_SHARE, _MODEL_SHARE = 0.45, 0.85


class Integrator:
    """Computes the Bayes factors of one design's models."""

    def __init__(self, design: AnovaDesign) -> None:
        self._design = design
        self._strata = find_strata(design.products)

    @property
    def method(self) -> str:
        exact = (
            self._strata or len(Likelihood(self._design.products, self._design.terms).owners) == 1
        )
        return "quadrature" if exact else "importance sampling"

    def bayes_factors(self, models: Sequence[Terms], multiplier: float = 1.0) -> list[Evidence]:
        """Compare each model with the null, with the fixed and continuous scales multiplied."""
        given = self._design.spec.scales
        scales = given.model_copy(
            update={"fixed": given.fixed * multiplier, "continuous": given.continuous * multiplier}
        )
        if self._strata:
            null, *found = orthogonal_evidence(self._strata, [(), *models], scales)
            shared = null.error + rounding_error(self._design.rows.n, self._design.unexplained)
            return [Evidence(e.log_bf - null.log_bf, e.error + shared) for e in found]
        null, found = self._null, [self._single(model, scales, _MODEL_SHARE) for model in models]
        return [Evidence(e.log_bf - null.log_bf, hypot(e.error, null.error)) for e in found]

    @cached_property
    def _null(self) -> Evidence:
        if not self._design.random:
            return Evidence(0.0, 0.0)
        return self._single((), self._design.spec.scales, _NULL_SHARE)

    def _single(self, model: Terms, scales: Scales, share: float) -> Evidence:
        design, likelihood = self._design, Likelihood(self._design.products, model)
        if len(likelihood.owners) == 1:
            return single_g_evidence(likelihood, scales, design.unexplained)
        # Importing SciPy takes far longer than any quadrature.
        from posterity.gprior.importance import sampled_evidence

        return sampled_evidence(likelihood, scales, design.unexplained, share * design.error_bound)[
            0
        ]


def inclusion(terms: Sequence[Term], models: Mapping[Terms, Evidence]) -> dict[Term, Evidence]:
    """Return each term's Bayes factor across the pairs of models that differ only by it.

    Among models that hold their margins, these are the matched models of van den Bergh et al.
    (2020), doi:10.3917/anpsy1.201.0073.
    """
    known = {frozenset(model): evidence for model, evidence in models.items()}
    known[frozenset()] = Evidence(0.0, 0.0)
    found = {}
    for term in terms:
        matched = [model for model in known if term in model and model - {term} in known]
        having = _pooled([known[model] for model in matched])
        lacking = _pooled([known[model - {term}] for model in matched])
        found[term] = Evidence(having.log_bf - lacking.log_bf, having.error + lacking.error)
    return found


def _pooled(models: Sequence[Evidence]) -> Evidence:
    log_bfs = np.array([model.log_bf for model in models])
    total = log_sum(log_bfs)
    return Evidence(float(total), float(np.exp(log_bfs - total) @ [m.error for m in models]))
