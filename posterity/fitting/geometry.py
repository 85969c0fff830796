"""Finds a space in which the posterior is nearly round, so that a short warm-up is enough."""

from dataclasses import dataclass

import numpy as np

from posterity.arrays import Floats
from posterity.stan.adapter import Session
from posterity.stan.chain import Output
from posterity.stan.conditioning import conditioned
from posterity.stan.guesses import starting_spaces
from posterity.stan.space import Space

_MOST_ROUNDS = 4
_ROUND_ENOUGH = 30  # the most that a round may stretch the space and still be the last
_STEP = 0.01  # of a finite difference, in the space's own units
_MOST_SOLVER_STEPS = 8
_RIVAL_LOG_ODDS = 6
_SAME_MODE = 3  # SDs


@dataclass(frozen=True, eq=False)
class Geometry:
    """A space centred on the highest mode, and the points of any modes that rival it."""

    space: Space
    rivals: tuple[Floats, ...] = ()


def find_geometry(session: Session) -> Geometry:
    found = [settle(session, start) for start in starting_spaces(session.problem)]
    (best, log_mass), *others = sorted(found, key=lambda pair: -pair[1])
    heavy = [other for other, mass in others if mass > log_mass - _RIVAL_LOG_ODDS]
    points = [best.leading_point(other.centre) for other in heavy]
    return Geometry(best, tuple(point for point in points if np.linalg.norm(point) > _SAME_MODE))


def rounded(session: Session, space: Space) -> tuple[Space, float]:
    """Return the space that is round by the curvature at its centre, and its greatest stretch.

    The trailing coordinates follow the leading ones, as their conditional mode does.
    """
    leading = space.n_leading
    if not leading:
        return space, 1.0
    curvature = _Curvature(session, space)
    columns = curvature.times(np.eye(leading, space.size))
    directions = _followed(curvature, columns)
    precision = columns @ directions.T
    if not np.isfinite(precision).all():
        return space, 1.0
    eigenvalues, vectors = np.linalg.eigh((precision + precision.T) / 2)
    stretches = np.abs(eigenvalues).clip(min=1e-6) ** -0.5
    return space.along((vectors * stretches).T @ directions), float(
        np.exp(np.abs(np.log(stretches)).max())
    )


def fitted_to(session: Session, space: Space, drawn: Output) -> Space:
    """Return the space that some draws show to be round. They know more than the mode did."""
    leading = space.n_leading
    deviations = drawn.points - drawn.points.mean(axis=0)
    # A few imagined draws of the present shape keep it sound when chains were short or stuck.
    imagined = 5 + leading
    covariance = deviations[:, :leading].T @ deviations + imagined * np.eye(leading, space.size)
    covariance /= len(deviations) + imagined
    root = np.linalg.cholesky(covariance[:, :leading])
    space = space.centred_on(drawn.points.mean(axis=0)).along(np.linalg.solve(root, covariance))
    if not (session.problem.sampled and leading):
        return space
    space = conditioned(session.problem, space, drawn.derived.mean(axis=0, keepdims=True))
    curvature = _Curvature(session, space)
    return space.along(_followed(curvature, curvature.times(np.eye(leading, space.size))))


def settle(session: Session, space: Space) -> tuple[Space, float]:
    """Return the round space at the nearest mode, and the log of roughly the mass there."""
    if session.problem.sampled:
        # The first conditioning knows nothing of the group effects, and misplaces their SDs.
        space, _ = _climb(session, space)
    for _ in range(_MOST_ROUNDS):
        space, log_density = _climb(session, space)
        space, stretch = rounded(session, space)
        if stretch < _ROUND_ENOUGH:
            break
    return space, log_density + space.log_volume()


def _climb(session: Session, space: Space) -> tuple[Space, float]:
    mode = session.maximise(space)
    space = space.centred_on(mode.points[0])
    if session.problem.sampled:
        space = conditioned(session.problem, space, mode.derived)
    return space, float(mode.log_density[0])


@dataclass(frozen=True)
class _Curvature:
    """The negative Hessian at a space's centre, by differences of Stan's gradients."""

    session: Session
    space: Space

    def times(self, vectors: Floats) -> Floats:
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-300)
        points = np.vstack([np.zeros(self.space.size), _STEP * vectors / lengths])
        _, gradients = self.session.log_density(self.space, points)
        product: Floats = (gradients[0] - gradients[1:]) * lengths / _STEP
        return product


def _followed(curvature: _Curvature, columns: Floats) -> Floats:
    """Return each leading direction, with the move of the trailing coordinates' conditional mode.

    `columns` is the curvature along the leading directions. The equations are solved roughly, by
    conjugate gradients on all at once: SciPy takes one at a time, and each product is a process.
    """
    leading = len(columns)
    residual = direction = -np.nan_to_num(columns[:, leading:])
    solution, squares = np.zeros_like(residual), np.square(residual).sum(axis=1)
    close_enough = max(1e-3, 1e-5 * squares.max())
    for _ in range(_MOST_SOLVER_STEPS):
        if not squares.max() > close_enough:
            break
        image = curvature.times(np.pad(direction, ((0, 0), (leading, 0))))[:, leading:]
        bend = (direction * image).sum(axis=1)
        step = np.divide(squares, bend, out=np.zeros_like(bend), where=bend > 0)[:, None]
        solution, residual = solution + step * direction, residual - step * image
        previous, squares = squares, np.square(residual).sum(axis=1)
        direction = residual + (squares / previous.clip(min=1e-300))[:, None] * direction
    return np.hstack([np.eye(leading), solution])
