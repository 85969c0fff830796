"""Small simulated tables, and designs learnt on them."""

import numpy as np
import pandas as pd

from posterity.design.design import learn_design
from posterity.design.formula import parse_formula


def declared(values, levels):
    return pd.Categorical(values, categories=levels, ordered=True)


def mixed_table(rows=120):
    """Factors a, b and c; ordered factors m and k; numbers x and z; numeric groups g and h."""
    rng = np.random.default_rng(1)

    def factor(name, size):
        return [f"{name}{level}" for level in rng.integers(1, size + 1, rows)]

    return pd.DataFrame(
        {
            "a": pd.Categorical(factor("a", 2)),
            "b": pd.Categorical(factor("b", 3)),
            "c": pd.Categorical(factor("c", 2)),
            "m": pd.Categorical(factor("m", 3), ordered=True),
            "k": pd.Categorical(factor("k", 3), ordered=True),
            "x": rng.uniform(1, 2, rows),
            "z": rng.normal(size=rows),
            "g": rng.integers(1, 6, rows).astype(float),
            "h": rng.integers(1, 4, rows).astype(float),
        }
    )


def learnt(formula, cells, weights=None, factors=None, implicit_intercept=False, **contrasts):
    weights = np.ones(len(cells), dtype=np.int64) if weights is None else np.array(weights)
    return learn_design(
        parse_formula(formula), cells, weights, factors or {}, contrasts, implicit_intercept
    )


def names(columns):
    return " ".join(column.name for column in columns)
