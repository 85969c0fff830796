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


def conditioned(problem: Problem, space: Space, derived: Floats) -> Space:
    """Measure the effects from their quadratics at the mode, of which `derived` is the output."""
    point = with_integrated_effects(problem, sampled_draws(problem, derived), rng=None)
    slope, curvature = _derivatives(problem, point)
    sigma = float(point.columns(names(problem.response.layout.sigma)).prod())
    conditioning = []
    for term in problem.sampled:
        grams = term.grams(curvature)
        if problem.integrated:
            grams -= _absorbed(term, problem.integrated, curvature, point)
        effects = point.columns(term.layout.effects).reshape(term.size, -1).T
        slopes = (slope @ term.design).reshape(term.size, -1).T
        scores = np.einsum("lij,lj->li", grams, effects) + slopes
        conditioning.append(Conditioning(sigma**2 * grams, sigma**2 * scores))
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


def _absorbed(term: Term, integrated: Term, curvature: Floats, point: Draws) -> Floats:
    """Return the part of each level's gram that the integrated term's effects could explain."""
    root = covariance_roots(integrated.layout, point)[0]
    precisions = np.eye(integrated.size) + root.T @ integrated.grams(curvature) @ root
    covariances = root @ np.linalg.solve(precisions, root.T)
    size = range(integrated.size)
    covariance = sparse.block_array(
        [[sparse.diags_array(covariances[:, i, j]) for j in size] for i in size]
    )
    shared = sparse.csr_array((term.design.T * curvature) @ integrated.design)
    rows = [shared[i * term.levels : (i + 1) * term.levels] for i in range(term.size)]
    return np.array([[(a @ covariance).multiply(b).sum(axis=1) for b in rows] for a in rows]).T
