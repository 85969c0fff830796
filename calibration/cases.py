"""The models to calibrate. Every prior is stated, since a default would depend on the data."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

ROWS = 48

_PRIORS = {
    "Intercept": "normal(0, 1)",
    "b": "normal(0, 0.6)",
    "sigma": "lognormal(-0.3, 0.3)",
    "sd": "normal(0, 0.6)",
    "cor": "lkj(2)",
    "simo": "dirichlet(2, 1, 3)",
    "nu": "gamma(4, 0.5)",
    "shape": "lognormal(1.5, 0.5)",
    "ndt": "uniform(0, 0.5)",
    "Intercept_sigma": "normal(0, 0.4)",
    "b_sigma": "normal(0, 0.3)",
    "b_disc": "normal(0, 0.3)",
}


@dataclass(frozen=True)
class Case:
    """A model, and the classes that take a prior. `truth` is a different family for the data."""

    formula: str
    family: str
    classes: str = "Intercept b"
    keys: dict[str, str] = field(default_factory=dict)
    categories: int = 0
    truth: str | None = None

    @property
    def priors(self) -> dict[str, str]:
        return {name: _PRIORS[name] for name in self.classes.split()}


CASES = {
    "gaussian": Case("y ~ x + arm", "gaussian", "Intercept b sigma"),
    "student": Case("y ~ x", "student", "Intercept b sigma nu"),
    "lognormal": Case(
        "y ~ x", "lognormal", "Intercept b Intercept_sigma b_sigma", {"sigma": "~ arm"}
    ),
    "shifted_lognormal": Case("y ~ x", "shifted_lognormal", "Intercept b sigma ndt"),
    "bernoulli": Case("y ~ x + arm", "bernoulli(logit)"),
    "binomial": Case("y | trials(tries) ~ x", "binomial(cloglog)"),
    "poisson": Case("y ~ x + offset(log(tries))", "poisson"),
    "negbinomial": Case("y ~ x", "negbinomial", "Intercept b shape"),
    "cumulative": Case("y ~ x", "cumulative(probit)", "Intercept b b_disc", {"disc": "~ arm"}, 4),
    "cumulative_specific": Case("y ~ cs(x + arm)", "cumulative(logit)", categories=3),
    "cumulative_dirichlet": Case("y ~ x", "cumulative(logit)", "b", categories=11),
    "sratio": Case("y ~ x", "sratio(cloglog)", categories=4),
    "cratio": Case("y ~ x + cs(arm)", "cratio(probit)", categories=3),
    "acat": Case("y ~ x + cs(arm)", "acat(logit)", categories=3),
    "monotonic": Case("y ~ mo(dose) * arm", "gaussian", "Intercept b sigma simo"),
    "integrated_groups": Case(
        "y ~ x + (1 + x | person) + (1 | dose)", "gaussian", "Intercept b sigma sd cor"
    ),
    "sampled_groups": Case(
        "y | trials(tries) ~ x + (1 + x | person)", "binomial", "Intercept b sd cor"
    ),
    "nested_groups": Case("y ~ x + (1 | dose / person)", "poisson", "Intercept b sd"),
    "wrong_link": Case("y | trials(tries) ~ x", "binomial(probit)", truth="binomial(logit)"),
}


def design() -> pd.DataFrame:
    """Return the predictors, with a response that only holds its place."""
    rng, row = np.random.default_rng(0), np.arange(ROWS)
    return pd.DataFrame(
        {
            "x": rng.normal(0.5, 1, ROWS),
            "arm": np.where(rng.permutation(row) % 2, "treated", "control"),
            "dose": row % 4,
            "person": row // 6,
            "tries": rng.integers(2, 9, ROWS),
            "y": 1 + row % 2,
        }
    )
