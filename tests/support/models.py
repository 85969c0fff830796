"""Small simulated data, and models of it in every family."""

import numpy as np
import pandas as pd

from posterity.data.loading import as_table
from posterity.model.building import build_model
from posterity.model.plan import needs_of
from posterity.spec.factors import FactorSpec
from posterity.spec.models import ModelSpec
from posterity.spec.reading import validated

LINKS = ("logit", "probit", "cloglog")
ORDINAL = ("cumulative", "sratio", "cratio", "acat")
RESPONSE_OF = {
    "gaussian": "real",
    "student": "real",
    "lognormal": "time",
    "shifted_lognormal": "time",
    "poisson": "count",
    "negbinomial": "count",
    **{f"bernoulli({link})": "yes" for link in LINKS},
    **{f"binomial({link})": "hits | trials(tries)" for link in LINKS},
    **{f"{name}({link})": "rating" for name in ORDINAL for link in LINKS},
}


def model_of(formula, frame, factors=None, counts=None, **keys):
    spec = validated(ModelSpec, {"formula": formula, **keys})
    factors = {name: validated(FactorSpec, given) for name, given in (factors or {}).items()}
    return build_model(spec, as_table(frame, factors, needs_of(spec), counts=counts), factors)


def study(rows=120, seed=0):
    """Return a response for each family, with crossed groups and a few repeated rows."""
    rng = np.random.default_rng(seed)
    person, item = rng.integers(12, size=rows), rng.integers(5, size=rows)
    x, arm, dose = rng.normal(size=rows), rng.integers(2, size=rows), rng.integers(4, size=rows)
    by_person = rng.normal(0, [0.6, 0.3], (12, 2))[person]
    eta = (
        0.5 * x
        + 0.4 * arm
        + by_person[:, 0]
        + by_person[:, 1] * x
        + np.linspace(-0.4, 0.4, 5)[item]
    )
    tries = rng.integers(1, 9, rows)
    frame = pd.DataFrame(
        {
            "x": x,
            "arm": np.array(["control", "treated"])[arm],
            "dose": dose,
            "person": person,
            "item": item,
            "exposure": rng.uniform(0.5, 2, rows),
            "real": 3 + eta + rng.normal(size=rows),
            "time": 0.3 + np.exp(eta / 2 + rng.normal(0, 0.4, rows)),
            "count": rng.poisson(np.exp(1 + eta) * rng.gamma(5, 0.2, rows)),
            "yes": (eta + rng.logistic(size=rows) > 0).astype(int),
            "tries": tries,
            "hits": rng.binomial(tries, 1 / (1 + np.exp(-eta))),
            "rating": 1 + np.digitize(eta + rng.logistic(size=rows), [-1, 0.2, 1.4]),
        }
    )
    return pd.concat([frame, frame[:7]], ignore_index=True)


def assert_same_posterior(first, second, errors=5):
    """Compare two arrays of draws, each worth at least 1,000 independent ones."""
    first, second = np.asarray(first), np.asarray(second)
    sd = second.std(axis=0)
    assert np.all(
        np.abs(first.mean(axis=0) - second.mean(axis=0)) <= errors * sd * np.sqrt(2 / 1000)
    )
    widths = [np.subtract(*np.quantile(draws, [0.9, 0.1], axis=0)) for draws in (first, second)]
    np.testing.assert_allclose(*widths, rtol=errors * 0.045)
