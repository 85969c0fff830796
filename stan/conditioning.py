"""The quadratic in each level's effects that approximates the likelihood near a point."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from posterity.arrays import Floats
from posterity.model.draws import Draws
from posterity.model.layout import names
from posterity.model.process import covariance_roots
from posterity.stan.problem import Problem, Term
from posterity.stan.readback import sampled_draws, with_integrated_effects
from posterity.stan.space import Conditioning, Space

_NESTED_SHARE = 0.3  # of a level's cells, that must lie in one level of another term to follow it


def conditioned(problem: Problem, space: Space, derived: Floats) -> Space:
    """Measure the effects from their quadratics at the mode, of which `derived` is the output.

    A term's quadratic is given the smaller terms that it is nested in. It leaves out what larger
    terms could explain, if they are nested in it or integrated out.
    """
    point = with_integrated_effects(problem, sampled_draws(problem, derived), rng=None)
    slope, curvature = _derivatives(problem, point)
    sigma = float(point.columns(names(problem.response.layout.sigma)).prod())
    grams, couplings = _eliminate(problem, curvature, point)
    effects = [point.columns(term.layout.effects)[0] for term in problem.sampled]
    conditioning = []
    for t, term in enumerate(problem.sampled):
        coupling = sparse.hstack(
            [sparse.csr_array((len(effects[t]), 0)), *couplings[t]], format="csr"
        )
        scores = slope @ term.design + _block_diagonal(grams[t]) @ effects[t]
        scores += coupling @ np.concatenate([[], *effects[:t]])
        conditioning.append(
            Conditioning(sigma**2 * grams[t], sigma**2 * scores, sigma**2 * coupling)
        )
    # Measured that way, the effects' mode is at 0.
    centre = space.centre * (np.arange(len(space.centre)) < len(problem.values))
    return replace(space, centre=centre, conditioning=tuple(conditioning), sigma=sigma)


def _derivatives(problem: Problem, point: Draws) -> tuple[Floats, Floats]:
    """Return the slope of each cell's log likelihood in its predictor, and its downward curvature.

    The curvature is over a wide step, since effects do not stay at their mode.
    """
    y, parts = problem.response.y, []
    for cells, at in problem.response.distributions(point):
        wide = np.asarray(getattr(at, "sigma", 0.5))
        far_below, below, here, above, far_above = (
            replace(at, eta=at.eta + shift * wide).log_density(y[cells])
            for shift in (-1, -1e-3, 0, 1e-3, 1)
        )
        slope = (above - below) / (2e-3 * wide)
        parts.append(np.vstack([slope, (2 * here - far_above - far_below) / wide**2]))
    slope, curvature = problem.weights * np.nan_to_num(np.hstack(parts), posinf=0, neginf=0)
    return slope, curvature.clip(min=0)


def _eliminate(
    problem: Problem, curvature: Floats, point: Draws
) -> tuple[list[Floats], list[list[sparse.csr_array]]]:
    """Return each term's grams and its couplings to smaller terms, with larger ones eliminated."""
    terms = problem.terms
    grams = [term.grams(curvature) for term in terms]
    couplings = [
        [sparse.csr_array((term.design.T * curvature) @ other.design) for other in terms[:t]]
        for t, term in enumerate(terms)
    ]
    for t, term in reversed(list(enumerate(terms))):
        if term is not problem.integrated:
            couplings[t] = [_nested_part(c, term, terms[s]) for s, c in enumerate(couplings[t])]
        variances, axes = np.linalg.eigh(grams[t])
        grams[t] = axes * variances.clip(min=0)[:, None, :] @ axes.mT
        root = covariance_roots(term.layout, point)[0]
        precisions = np.eye(term.size) + root.T @ grams[t] @ root
        covariance = _block_diagonal(root @ np.linalg.solve(precisions, root.T))
        for s, coupling in enumerate(couplings[t]):
            gain = sparse.csr_array(coupling.T @ covariance)
            grams[s] -= _diagonal_blocks(gain, sparse.csr_array(coupling.T), terms[s])
            couplings[s] = [c - gain @ couplings[t][r] for r, c in enumerate(couplings[s])]
    return grams, couplings


def _nested_part(coupling: sparse.csr_array, inner: Term, outer: Term) -> sparse.csr_array:
    """Drop the many weak couplings of crossed terms, which would cost more than they gain."""
    index = inner.matrix.index
    shares = sparse.csr_array(
        (1 / np.bincount(index)[index], (index, outer.matrix.index)), (inner.levels, outer.levels)
    )
    kept = sparse.kron(np.ones((inner.size, outer.size)), shares >= _NESTED_SHARE, format="csr")
    return sparse.csr_array(coupling.multiply(kept))


def _block_diagonal(blocks: Floats) -> sparse.csr_array:
    """Return (levels, size, size) blocks as one matrix, in the order of a term's effects."""
    rows = [[sparse.diags_array(entry) for entry in row] for row in blocks.transpose(1, 2, 0)]
    return sparse.block_array(rows, format="csr")


def _diagonal_blocks(left: sparse.csr_array, right: sparse.csr_array, term: Term) -> Floats:
    """Return each level's block of `left @ right.T`, without forming the rest of it."""
    effects = [slice(i * term.levels, (i + 1) * term.levels) for i in range(term.size)]
    return np.array([[left[a].multiply(right[b]).sum(axis=1) for a in effects] for b in effects]).T
