"""The prior that a parameter has when none is stated."""

import numpy as np

from posterity.arrays import Floats, Ints
from posterity.model import weighted
from posterity.model.families import Family
from posterity.model.layout import Slots
from posterity.model.priors import Prior
from posterity.model.process import Inputs, Process

MOST_INDEPENDENT_CATEGORIES = 10

_WIDTH = 2.5
_MAD_TO_SD = 1.4826
_FIXED = {
    "cor": Prior("lkj", (1.0,)),
    "simo": Prior("dirichlet", (1.0,)),
    "nu": Prior("gamma", (2.0, 0.1)),
    "shape": Prior("inv_gamma", (0.4, 0.3)),
}


def on_link_scale(family: Family, y: Floats) -> Floats:
    """Return a continuous or count response on its predictor's scale; a count of 0 is 0.1."""
    return y if family.support == "real" else np.log(np.where(y == 0, 0.1, y))


def default_priors(process: Process, inputs: Inputs, y: Floats, weights: Ints) -> dict[str, Prior]:
    """Return every parameter's default, by name."""
    family, layout, matrices = process.family, process.layout, inputs.mean
    intercept = _intercept_prior(family, y, weights, matrices.offset)
    scale = float(weighted.sd(on_link_scale(family, y), weights)) if family.continuous else 1.0
    spread_intercept = Prior("student_t", (3.0, float(np.log(scale)), _WIDTH))
    half_t = Prior("student_t", (3.0, 0.0, intercept.arguments[2]))
    by_kind = _FIXED | {
        "Intercept": _threshold_prior(process) or intercept,
        "Intercept_sigma": spread_intercept,
        "sigma": half_t,
        "sd": half_t,
        "ndt": Prior("uniform", (0.0, float(y.min()))),
    }
    priors = {slot.name: by_kind[slot.kind] for slot in layout.slots if slot.kind in by_kind}

    indexes = [steps.prod(axis=1) for steps in matrices.steps]
    monotonic = matrices.multipliers * np.column_stack(indexes) if indexes else matrices.multipliers
    priors |= _by_column(layout.population, matrices.population, weights, scale)
    priors |= _by_column(layout.specific, matrices.specific, weights, scale)
    priors |= _by_column(layout.monotonic, monotonic, weights, scale)
    priors |= _by_column(layout.spread, inputs.spread, weights, 1.0)

    for design, slots, prior in (
        (process.design, layout.population, intercept),
        (process.spread_design, layout.spread, spread_intercept),
    ):
        columns = zip(slots, design.population if design else (), strict=True)
        priors |= {slot.name: prior for slot, column in columns if column.replaces_intercept}
    return priors


def _intercept_prior(family: Family, y: Floats, weights: Ints, offset: Floats) -> Prior:
    if not family.continuous and family.support != "count":
        return Prior("student_t", (3.0, 0.0, _WIDTH))
    values = on_link_scale(family, y)
    median = weighted.median(values, weights)
    mad = _MAD_TO_SD * weighted.median(np.abs(values - median), weights)
    return Prior(
        "student_t", (3.0, median - float(weighted.mean(offset, weights)), max(_WIDTH, mad))
    )


def _threshold_prior(process: Process) -> Prior | None:
    """Return the Dirichlet that many ordered thresholds take, with rmsb's concentration.

    Independent priors on them would weigh as much as one observation in each category.
    """
    count = len(process.categories)
    if process.family.cumulative and count > MOST_INDEPENDENT_CATEGORIES:
        return Prior("dirichlet", (1 / (0.8 + 0.35 * count),))
    return None


def _by_column(slots: Slots, columns: Floats, weights: Ints, scale: float) -> dict[str, Prior]:
    """Return normal priors scaled to each column, which may have several parameters in a row."""
    if not slots:
        return {}
    spreads = weighted.sd(columns, weights)
    spreads = np.where(spreads > 0, spreads, 1).repeat(len(slots) // len(spreads))
    return {
        slot.name: Prior("normal", (0.0, _WIDTH * scale / spread))
        for slot, spread in zip(slots, spreads.tolist(), strict=True)
    }
