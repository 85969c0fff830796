"""`posterity.simulate`: data from stated parameter values, through the code that fits use."""

import math
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from posterity.arrays import Floats
from posterity.data.loading import as_table
from posterity.data.rows import Rows, complete_rows
from posterity.data.table import Needs
from posterity.errors import InputError, listed, located, suggestion
from posterity.model.building import check_processes
from posterity.model.draws import Draws
from posterity.model.joint_priors import correlation_matrices
from posterity.model.layout import Layout, names
from posterity.model.ordinal import Ordinal
from posterity.model.outcome import count_trials
from posterity.model.parameters import LOWEST
from posterity.model.plan import Plan, read_plans
from posterity.model.process import Process
from posterity.spec.base import Spec
from posterity.spec.factors import FactorSpec
from posterity.spec.models import ModelSpec
from posterity.spec.reading import validated
from posterity.spec.settings import DEFAULT_SEED, Seed


class _Settings(Spec):
    parameters: dict[str, float]
    factors: dict[str, FactorSpec] = Field({})
    seed: Seed


def simulate(
    formula: str | Sequence[str],
    design: pd.DataFrame,
    *,
    parameters: Mapping[str, float],
    family: str | Sequence[str] = "gaussian",
    sigma: str | None = None,
    disc: str | None = None,
    factors: Mapping[str, Any] | None = None,
    contrasts: Mapping[str, Any] | None = None,
    seed: int = DEFAULT_SEED,
) -> pd.DataFrame:
    """Return a copy of `design` with a simulated column for each response.

    `parameters` gives every parameter of the model's summary a value, by its name there. Group
    effects are drawn. An ordinal response takes its declared levels, or else 1, 2, 3 and so on.
    """
    model = {"formula": formula, "family": family, "sigma": sigma, "disc": disc}
    spec = validated(ModelSpec, model | {"contrasts": contrasts or {}})
    settings = validated(
        _Settings, {"parameters": parameters, "factors": factors or {}, "seed": seed}
    )
    if not isinstance(design, pd.DataFrame):
        raise InputError("`design` should be a pandas DataFrame of the predictors.")
    result, rng, processes = design.copy(), np.random.default_rng(seed), []
    for plan in _in_causal_order(read_plans(spec)):
        rows = _rows(result, plan, settings.factors)
        processes.append(
            process := plan.learn(
                rows, settings.factors, spec.contrasts, _categories(plan, settings)
            )
        )
        with located("parameters"):
            point = _point(process, settings.parameters)
        values = _draw(process, point, rows.cells.take(rows.cell_of.to_numpy()), rng)
        result[plan.response.name] = _labelled(process, values, process.name in settings.factors)
    check_processes(processes, spec)
    known = [name for process in processes for name in names(process.layout.slots)]
    for name in sorted(set(parameters).difference(known)):
        raise InputError(f"parameters: The model has no `{name}`. {suggestion(name, known)}")
    return result


def _in_causal_order(plans: Sequence[Plan]) -> list[Plan]:
    """Put each response after those that predict it."""
    by_name = {plan.response.name: plan for plan in plans}
    for plan in plans:
        if plan.response.kind != "column":
            raise plan.response.span.error(
                "Only a plain column can be simulated.", "Name one here."
            )
    causes = {
        name: sorted(plan.needs.columns.intersection(by_name) - {name})
        for name, plan in by_name.items()
    }
    try:
        return [by_name[name] for name in TopologicalSorter(causes).static_order()]
    except CycleError as error:
        raise InputError(
            f"{listed(error.args[1][1:])} predict each other, so none can come first."
        ) from None


def _rows(design: pd.DataFrame, plan: Plan, factors: Mapping[str, FactorSpec]) -> Rows:
    own = {plan.response.name}
    needs = Needs(plan.needs.columns - own, plan.needs.labels - own)
    declared = {name: factor for name, factor in factors.items() if name in needs.columns}
    rows = complete_rows(as_table(design, declared, needs), needs.columns)
    if rows.dropped:
        raise InputError(
            f"The design lacks values in {listed(rows.missing)}. Fill in or drop those rows."
        )
    if plan.formula.trials:
        count_trials(plan.formula.trials, rows)
    return rows


def _categories(plan: Plan, settings: _Settings) -> tuple[str, ...]:
    declared = settings.factors.get(plan.response.name, FactorSpec()).levels
    if plan.family.support == "binary":
        if declared and len(declared) != 2:
            raise InputError(f"A bernoulli response has two levels, not {listed(declared)}.")
        return declared or ("0", "1")
    if not plan.family.ordinal:
        return ()
    stem = "_".join(filter(None, ("b", plan.tag, "Intercept[")))
    steps = max(1, sum(name.startswith(stem) for name in settings.parameters))
    return declared or tuple(str(k + 1) for k in range(steps + 1))


def _point(process: Process, parameters: Mapping[str, float]) -> Draws:
    """Return the stated values as one draw. Its group effects are placeholders."""
    layout = process.layout
    if absent := [name for name in names(layout.slots) if name not in parameters]:
        raise InputError(
            f"Give a value for {listed(absent)}. You gave {listed(parameters) or 'none'}."
        )
    for slot in layout.slots:
        lowest = 0.0 if slot.kind == "simo" else LOWEST.get(slot.kind, -math.inf)
        if not (lowest <= parameters[slot.name] < math.inf) or (
            slot.kind == "shape" and not parameters[slot.name]
        ):
            raise InputError(f"`{slot.name}` should be a finite number from {lowest:g} up.")
    effects = [name for term in layout.groups for name in term.effects]
    values = [parameters[slot.name] for slot in layout.slots] + [0.0] * len(effects)
    point = Draws((*names(layout.slots), *effects), np.array([values]))
    _check_joint_values(layout, point, process.family.cumulative)
    return point


def _check_joint_values(layout: Layout, point: Draws, ordered: bool) -> None:
    if ordered and (np.diff(point.columns(names(layout.intercepts))) < 0).any():
        raise InputError("The thresholds of a cumulative model should increase.")
    for simplex in map(names, layout.simplexes):
        if not math.isclose(point.columns(simplex).sum(), 1, abs_tol=1e-6):
            raise InputError(f"{listed(simplex)} should add up to 1.")
    for term in layout.groups:
        below = point.columns(names(term.correlations))
        if np.linalg.eigvalsh(correlation_matrices(below, len(term.sds))).min() < -1e-14:
            raise InputError(
                f"No correlation matrix has those values of {listed(names(term.correlations))}."
            )


def _draw(process: Process, point: Draws, frame: pd.DataFrame, rng: np.random.Generator) -> Floats:
    inputs = process.inputs_of(frame)
    effects = process.group_effects(point, inputs, "new", int(rng.integers(2**32)))
    values = []
    for _, distribution in process.chunks(point, inputs, effects, max(1, len(process.categories))):
        if isinstance(distribution, Ordinal) and distribution.crossings().any():
            raise InputError(
                "parameters: The `cs()` values cross some thresholds. Make them more alike."
            )
        values.append(distribution.draw(rng)[0])
    return np.concatenate(values)


def _labelled(process: Process, values: Floats, declared: bool) -> Any:
    if process.family.continuous:
        return values
    whole = values.astype(np.int64)
    if process.categories and declared:
        return pd.Categorical.from_codes(whole, pd.Index(process.categories), ordered=True)
    return whole + process.family.ordinal
