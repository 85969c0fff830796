"""Draws from the posterior of an ANOVA's full model.

Only the g's need a Markov chain. Given them, the variance and all effects are drawn exactly.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from posterity.arrays import Floats
from posterity.gprior.blocks import JITTER, invert_lower
from posterity.gprior.columns import Term
from posterity.gprior.design import AnovaDesign
from posterity.gprior.importance import sampled_evidence
from posterity.gprior.likelihood import Likelihood
from posterity.gprior.products import INTERCEPT, RESPONSE
from posterity.gprior.proposal import Proposal
from posterity.gprior.threads import one_thread
from posterity.model.draws import Draws
from posterity.posterior.diagnostics import (
    MIN_ESS_BULK,
    Convergence,
    Diagnostics,
    convergence,
    diagnose,
)

CHAINS, DRAWS = 4, 1_000
_ROUGH = 0.05  # the error of a Bayes factor whose proposal is good enough for a chain
_WARMUP = 20
# Each attempt keeps one in so many of the chain's g's, and makes so many draws from each.
_ATTEMPTS = ((1, 1), (4, 1), (16, 1))
_WIDE, _WIDE_ATTEMPT = 100, (1, 5)  # tried first with many columns, where each g costs much
_VALUES_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False)
class Sample:
    """Draws of all but the blocks' effects, on the scale of the design's cells."""

    design: AnovaDesign
    owners: Sequence[Term]
    log_g: Floats
    sigma: Floats
    coefficients: Floats
    """(draws, dense columns), with -1 for the response."""
    block_seed: int

    @cached_property
    def summarised(self) -> Draws:
        """The intercept, the fixed effects and the residual variance."""
        cells, columns = self.design.cells, self.design.products.dense_columns
        mu = cells.centre + cells.spread * self.coefficients[:, [INTERCEPT]]
        effects = [self._effects(t, self.coefficients[:, columns[t]]) for t in self.design.terms]
        sigma2 = np.square(cells.spread * self.sigma)[:, None]
        return Draws.of([(["mu"], mu), *effects, (["sigma2"], sigma2)], CHAINS)

    @cached_property
    def convergence(self) -> Convergence:
        return convergence(self.summarised.by_chain(self.summarised.names))

    @property
    def diagnostics(self) -> Diagnostics:
        return diagnose(self.convergence, 0, len(self.sigma), MIN_ESS_BULK, self.summarised.names)

    @one_thread()
    def everything(self) -> Draws:
        """Return the summarised draws, the g's and the random effects."""
        products, kept = self.design.products, self.design.drawn_random
        summarised = self.summarised
        names = ["g_continuous" if t.has_covariate else f"g_{t.name}" for t in self.owners]
        in_blocks = self._block_coefficients([t for t in kept if t in products.block_columns])
        dense = {t: self.coefficients[:, columns] for t, columns in products.dense_columns.items()}
        effects = [self._effects(term, (dense | in_blocks)[term]) for term in kept]
        blocks = [(summarised.names, summarised.values), (names, np.exp(self.log_g)), *effects]
        return Draws.of(blocks, CHAINS)

    def _effects(self, term: Term, coefficients: Floats) -> tuple[list[str], Floats]:
        cells = self.design.cells
        basis = cells.spread * cells.basis(term)
        effects = coefficients.reshape(-1, basis.shape[1]) @ basis.T
        names = [":".join(parts) for parts in product(*cells.labels(term))]
        return names, effects.reshape(len(coefficients), -1)

    def _block_coefficients(self, terms: Sequence[Term]) -> dict[Term, Floats]:
        """Draw each block's effects given all else, and return those of `terms`."""
        if not terms:
            return {}
        products, rng = self.design.products, np.random.default_rng(self.block_seed)
        count, q, _ = products.mixed.shape
        pattern_of = products.elimination.pattern_of
        patterns = products.blocks[np.unique(pattern_of, return_index=True)[1]]
        g_of = products.block_term_of
        drawn = {t: np.empty((len(self.sigma), self.design.cells.size(t))) for t in terms}
        at_once = max(1, _VALUES_AT_ONCE // (count * q * q))
        for start in range(0, len(self.sigma), at_once):
            batch = slice(start, start + at_once)
            prior = np.exp(-self.log_g[batch][:, g_of])[:, None, :, None] * np.eye(q)
            factor = np.linalg.cholesky(patterns * (1 + JITTER * np.eye(q)) + prior)
            root = invert_lower(factor)
            root = root if len(patterns) == 1 else root[:, pattern_of]
            residuals = -np.tensordot(self.coefficients[batch], products.mixed, axes=(1, 2))
            noise = self.sigma[batch, None, None] * rng.standard_normal(residuals.shape)
            effects = np.vecmat(np.matvec(root, residuals) + noise, root)
            for term, values in drawn.items():
                values[batch] = effects[:, :, products.block_columns[term]].reshape(len(root), -1)
        return drawn


@one_thread()
def sample_posterior(design: AnovaDesign, seed: int) -> Sample:
    """Draw from the full model's posterior, with longer chains if it fails its diagnostics."""
    rng = np.random.default_rng(seed)
    likelihood = Likelihood(design.products, design.terms)
    _, proposal = sampled_evidence(likelihood, design.spec.scales, design.unexplained, _ROUGH)
    wide = [_WIDE_ATTEMPT] if len(likelihood.columns) > _WIDE else []
    for thinning, each in [*wide, *_ATTEMPTS]:
        log_g = np.vstack([_chain(proposal, DRAWS // each, thinning, rng) for _ in range(CHAINS)])
        sample = _given_g(design, likelihood, log_g, each, rng)
        if sample.diagnostics.ok:
            break
    return sample


def _given_g(
    design: AnovaDesign, likelihood: Likelihood, log_g: Floats, each: int, rng: np.random.Generator
) -> Sample:
    """Draw the variance and the dense coefficients, `each` times for each row of `log_g`."""
    width = len(likelihood.columns) - 1
    sigma = 1 / np.sqrt(rng.chisquare(likelihood.df, (len(log_g), each, 1)))
    whitened = rng.standard_normal((len(log_g), each, width))
    for start in range(0, len(log_g), likelihood.batch):
        batch = slice(start, start + likelihood.batch)
        factor = likelihood.factorise(log_g[batch])[0]
        sigma[batch] *= factor[:, -1:, -1:]
        right = factor[:, -1:, :-1] + sigma[batch] * whitened[batch]
        whitened[batch] = _back_substitute(factor[:, :-1, :-1], right)
    coefficients = np.empty((sigma.size, width + 1))
    coefficients[:, likelihood.columns] = whitened.reshape(-1, width) @ likelihood.whitening.T[:-1]
    coefficients[:, RESPONSE] = -1
    log_g, block_seed = log_g.repeat(each, axis=0), int(rng.integers(2**63))
    return Sample(design, likelihood.owners, log_g, sigma.ravel(), coefficients, block_seed)


def _chain(proposal: Proposal, kept: int, thinning: int, rng: np.random.Generator) -> Floats:
    """Run an independence Metropolis chain on log g."""
    steps = (_WARMUP + kept) * thinning
    log_g = proposal.points(rng.random((steps, proposal.dimensions)))
    log_weights = proposal.log_weights(log_g)
    weights, bids = log_weights.tolist(), (log_weights + rng.exponential(size=steps)).tolist()
    visited = [0]
    for step in range(1, steps):
        visited.append(step if bids[step] > weights[visited[-1]] else visited[-1])
    return log_g[visited[_WARMUP * thinning :: thinning]]


def _back_substitute(factor: Floats, right: Floats) -> Floats:
    """Solve x L = b for a stack of lower-triangular L, and the rows b of `right`."""
    solution = right.copy()
    for at in reversed(range(factor.shape[1])):
        known = np.matvec(solution[:, :, at + 1 :], factor[:, at + 1 :, at])
        solution[:, :, at] = (solution[:, :, at] - known) / factor[:, [at], at]
    return solution
