"""Fits whose draws are given and not sampled, so that answers have closed forms."""

import numpy as np
import pandas as pd

from posterity.data.loading import as_table
from posterity.fitting.fit import Fit
from posterity.fitting.record import Posterior, SamplerRecord
from posterity.model.building import build_model
from posterity.model.draws import Draws
from posterity.model.plan import needs_of
from posterity.posterior.diagnostics import convergence, diagnose
from posterity.spec.factors import FactorSpec
from posterity.spec.models import ModelSpec
from posterity.spec.settings import SamplingSpec, SummarySpec


def study(rows=60, seed=0):
    """Return predictors of every kind, and a response for every kind of family."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "x": rng.normal(size=rows),
            "w": rng.normal(2, 1, size=rows),
            "g": rng.choice(["a", "b", "c"], rows),
            "dose": rng.choice([0.0, 1, 2, 5], rows),
            "id": [f"p{row % 6}" for row in range(rows)],
        }
    )
    y = 5 + table.x + (table.g == "b") + rng.normal(size=rows)
    return table.assign(y=y, rating=y.round().clip(4, 7), yes=(y > 5).astype(int), count=y.round())


def model_of(formula, table, factors=None, counts=None, **keys):
    spec = ModelSpec(formula=formula, **keys)
    factors = {name: FactorSpec(**factor) for name, factor in (factors or {}).items()}
    return build_model(spec, as_table(table, factors, needs_of(spec), counts=counts), factors)


def posterior_of(model, values, size=2000):
    """Return independent draws that hold `values`, and something valid for every other name."""
    rng = np.random.default_rng(1)
    columns = {}
    for response in model.responses:
        for slot in response.layout.slots:
            spread = rng.normal(0, 0.1, size)
            columns[slot.name] = 0.3 + spread if slot.name[0] == "b" else 0.3 * np.exp(spread)
        if response.family.ordinal:
            for k, slot in enumerate(response.layout.intercepts):
                columns[slot.name] += 2 * k - 2
        for simplex in response.layout.simplexes:
            shares = rng.dirichlet(np.ones(len(simplex)), size).T
            columns |= {slot.name: share for slot, share in zip(simplex, shares, strict=True)}
        for name in (name for term in response.layout.groups for name in term.effects):
            columns[name] = rng.normal(0.2, 0.3, size)
    assert values.keys() <= columns.keys()
    table = pd.DataFrame(columns | values, index=range(size))
    draws = Draws(tuple(table), table.to_numpy(float), chains=4)
    figures = convergence(draws.by_chain([parameter.name for parameter in model.parameters]))
    record = SamplerRecord("sample", 4, 0, size // 4, 0, (), 0.0)
    return Posterior(draws, record, figures, diagnose(figures, 0, size, 1000))


def known_fit(formula, table, values=None, size=2000, summary=None, **keys):
    model = model_of(formula, table, **keys)
    posterior = posterior_of(model, values or {}, size)
    return Fit(model, posterior, SamplingSpec(), SummarySpec(**summary or {}), seed=1)
