"""The quadratic in each level's effects that approximates the likelihood near a point."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from posterity.arrays import Floats
from posterity.model.draws import Draws
from posterity.model.process import covariance_roots
from posterity.stan.problem import Problem, Term
from posterity.stan.readback import sampled_draws, with_integrated_effects
from posterity.stan.space import Conditioning


def conditioning_at(problem: Problem, derived: Floats) -> tuple[Conditioning, ...]:
    """Return each sampled term's quadratic at one point of the program's output."""
    point = with_integrated_effects(problem, sampled_draws(problem, derived), rng=None)
    slope, curvature = _derivatives(problem, point)
    conditioning = []
    for term in problem.sampled:
        grams = term.grams(curvature)
        if problem.integrated:
            grams -= _absorbed(term, problem.integrated, curvature, point)
        effects = point.columns(term.layout.effects).reshape(term.size, -1).T
        slopes = (slope @ term.design).reshape(term.size, -1).T
        conditioning.append(Conditioning(grams, np.einsum("lij,lj->li", grams, effects) + slopes))
    return tuple(conditioning)


def _derivatives(problem: Problem, point: Draws) -> tuple[Floats, Floats]:
    """Return the slope of each cell's log likelihood in its predictor, and its downward curvature."""
    response = problem.response
    slopes, curvatures = [], []
    for cells, at in response.distributions(point):
        step = 1e-3 * np.asarray(getattr(at, "sigma", 1.0))
        below, here, above = (
            replace(at, eta=at.eta + shift * step).log_density(response.y[cells])
            for shift in (-1, 0, 1)
        )
        slopes.append((above - below) / (2 * step))
        curvatures.append((2 * here - above - below) / step**2)
    slope, curvature = (
        problem.weights * np.nan_to_num(np.hstack(part)[0], posinf=0, neginf=0)
        for part in (slopes, curvatures)
    )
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
