"""Builds a model from its specification and a table, refusing every mistake in them."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from posterity import limits
from posterity.data.rows import Rows, complete_rows
from posterity.data.table import Table
from posterity.errors import InputError, located, suggestion
from posterity.model import weighted
from posterity.model.default_priors import default_priors, on_link_scale
from posterity.model.layout import names
from posterity.model.model import Model
from posterity.model.outcome import Outcome, code_outcome
from posterity.model.parameters import read_priors, with_priors
from posterity.model.plan import read_plans
from posterity.model.priors import Prior
from posterity.model.process import Process
from posterity.model.response import Response
from posterity.spec.factors import FactorSpec
from posterity.spec.models import ModelSpec


def build_model(spec: ModelSpec, table: Table, factors: Mapping[str, FactorSpec]) -> Model:
    plans = read_plans(spec)
    rows = complete_rows(table, (column for plan in plans for column in plan.needs.columns))
    outcomes = [code_outcome(plan.formula, plan.response, plan.family, rows) for plan in plans]
    processes = [
        plan.learn(rows, factors, spec.contrasts, outcome.categories)
        for plan, outcome in zip(plans, outcomes, strict=True)
    ]
    check_processes(processes, spec)
    stated = read_priors(spec.priors, (process.layout for process in processes))
    responses = tuple(
        _response(process, outcome, rows, stated)
        for process, outcome in zip(processes, outcomes, strict=True)
    )
    return Model(spec, table, factors, rows, responses)


def check_processes(processes: Sequence[Process], spec: ModelSpec) -> None:
    """Refuse contrasts that nothing uses, and two parameters with one name."""
    coded = [name for process in processes for name in process.levels]
    for name in spec.contrasts:
        if name not in coded:
            raise InputError(
                f"contrasts.{name}: The model has no factor `{name}`. {suggestion(name, coded)}"
            )
    counts = Counter(name for process in processes for name in names(process.layout.slots))
    for name in (name for name, count in counts.items() if count > 1):
        raise InputError(
            f"Two parameters would be named `{name}`. Rename a column in `data.query`."
        )


def _response(
    process: Process, outcome: Outcome, rows: Rows, stated: Mapping[str, Prior]
) -> Response:
    _check_size(process, len(rows.cells))
    inputs, layout, y, weights = (
        process.inputs_of(rows.cells),
        process.layout,
        outcome.y,
        rows.weights,
    )
    defaults = default_priors(process, inputs, y, weights)
    response = Response(
        **vars(process),
        y=y,
        weights=weights,
        inputs=inputs,
        parameters=with_priors(process.name, layout, stated, defaults, float(y.min())),
        means=weighted.mean(inputs.mean.population, weights) * bool(layout.intercepts),
        spread_means=weighted.mean(inputs.spread, weights) * bool(layout.spread_intercept),
    )
    _refuse_exact_fit(response)
    if process.family.cumulative:
        with located("priors"):
            _check_ordering_is_possible(response)
    return response


def _check_size(process: Process, cells: int) -> None:
    """Count the columns that the sampler makes of mo() steps and of ordinal steps."""
    steps = sum(
        math.prod(len(levels) - 1 for _, levels in c.factors) for c in process.design.monotonic
    )
    limits.DESIGN_COLUMNS.check(steps + len(process.layout.specific), "The design")
    if process.family.ordinal and not process.family.cumulative:
        limits.DESIGN_COLUMNS.check(
            len(process.layout.intercepts), f"The {process.family.name} design"
        )
        steps += len(process.layout.intercepts) + len(process.layout.specific)
    limits.DESIGN_VALUES.check(cells * steps, "The design")


def _refuse_exact_fit(response: Response) -> None:
    """Refuse a response that its columns give exactly: the density is unbounded near sigma = 0."""
    sigma = response.priors_of(response.layout.sigma)
    if not sigma or sigma[0].lowest > 0 or sigma[0].name in ("lognormal", "inv_gamma"):
        return
    matrices, ones = response.inputs.mean, len(response.layout.intercepts)
    y = on_link_scale(response.family, response.y) - matrices.offset
    # A few cells nearly always show some residual, which spares solving for them all.
    for step in (max(1, len(y) // (2 * len(response.means) + 20)), 1):
        columns = np.pad(
            matrices.population[::step] - response.means, ((0, 0), (ones, 0)), constant_values=1
        )
        columns /= np.abs(columns).max(axis=0).clip(min=1e-300)
        solution, _, rank, _ = np.linalg.lstsq(columns, y[::step])
        if np.abs(y[::step] - columns @ solution).max() > 1e-12 * np.ptp(y):
            return
    if response.weights.sum() > rank:
        raise InputError(
            f"formula: The predictors give `{response.name}` exactly, so there is no residual to "
            "estimate sigma from. Remove the predictor that it was computed from."
        )


def _check_ordering_is_possible(response: Response) -> None:
    thresholds = response.priors_of(response.layout.intercepts)
    if len({(prior.joint, prior.lowest, prior.highest) for prior in thresholds}) > 1:
        raise InputError(
            "Ordered thresholds need priors of one kind and range, and a mixture is not supported. "
            "State an `Intercept` prior for all of them."
        )
    specific = response.priors_of(response.layout.specific)
    if any(np.isfinite(prior.lowest) for prior in specific):
        raise InputError(
            "A bounded prior on a `cs()` term of a cumulative model is not supported. "
            "Use one such as `normal(0, 1)`, or the acat family."
        )
