"""Weights for averaging the predictions of several models."""

import numpy as np

from posterity.arrays import Floats, Ints


def stacking_weights(elpd: Floats, counts: Ints) -> Floats:
    """Return the mixture of models that predicts best, from (cells, models) LOO densities.

    See Yao et al. (2018), doi:10.1214/17-BA1091.
    """
    from scipy.optimize import Bounds, LinearConstraint, minimize

    models = elpd.shape[1]
    densities = np.exp(elpd - elpd.max(axis=1, keepdims=True))
    shares = counts / counts.sum()

    def loss(weights: Floats) -> tuple[float, Floats]:
        mixture = densities @ weights
        return -float(shares @ np.log(mixture)), -(shares / mixture) @ densities

    best = minimize(
        loss,
        np.full(models, 1 / models),
        jac=True,
        method="SLSQP",
        bounds=Bounds(1e-12, 1),
        constraints=LinearConstraint(np.ones((1, models)), 1, 1),
        tol=1e-15,
    )
    weights: Floats = np.round(best.x / best.x.sum(), 10)
    return weights


def akaike_weights(elpd: Floats) -> Floats:
    """Return weights in proportion to the exponential of each model's total elpd."""
    relative = np.exp(elpd - elpd.max())
    weights: Floats = relative / relative.sum()
    return weights
