"""Ranks of true values among posterior draws, which are uniform if the sampler is right.

See Talts et al. (2018), arXiv:1804.06788. The log likelihood is ranked too, as it moves when any
part of the likelihood is wrong.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from calibration.cases import Case, design
from posterity.arrays import Floats
from posterity.data.loading import as_table
from posterity.fitting.sampling import sample_posterior
from posterity.model.building import build_model
from posterity.model.draws import Draws
from posterity.model.model import Model
from posterity.model.plan import needs_of
from posterity.model.prior_draws import prior_draws
from posterity.spec.factors import FactorSpec
from posterity.spec.models import ModelSpec
from posterity.spec.settings import SamplingSpec
from posterity.threads import CORES

FALSE_ALARM = 0.001  # for each case

_KEPT_DRAWS = 199


@dataclass(frozen=True)
class Calibration:
    """`p` is the least Kolmogorov-Smirnov p of any quantity, times their number."""

    quantities: int
    p: float
    worst: str
    failed_fits: int

    @property
    def uniform(self) -> bool:
        return self.p > FALSE_ALARM


def calibrate(case: Case, repetitions: int, seed: int = 1) -> Calibration:
    """Fits that fail their diagnostics are counted, and their ranks are kept."""
    with ThreadPoolExecutor(CORES) as pool:
        found = list(pool.map(lambda n: _ranks(case, (seed, n)), range(repetitions)))
    ranks = pd.DataFrame([shares for shares, _ in found])
    p = ranks.apply(lambda column: stats.kstest(column, "uniform").pvalue)
    failed = sum(not ok for _, ok in found)
    return Calibration(len(p), min(1.0, p.min() * len(p)), str(p.idxmin()), failed)


def _ranks(case: Case, seed: tuple[int, int]) -> tuple[dict[str, float], bool]:
    """Return each quantity's rank, spread evenly over its own share of 0 to 1."""
    rng = np.random.default_rng(seed)
    truth, frame = _simulate(case, rng)
    model = _model(case, case.family, frame)
    posterior = sample_posterior(model, SamplingSpec(), int(rng.integers(2**31)))
    spaced = np.linspace(0, len(posterior.draws) - 1, _KEPT_DRAWS).astype(int)
    drawn, true = _quantities(model, posterior.draws.take(spaced)), _quantities(model, truth)
    ranks = {}
    for name, values in drawn.items():
        below, tied = (values < true[name]).sum(), (values == true[name]).sum()
        ranks[name] = (below + (tied + 1) * rng.random()) / (_KEPT_DRAWS + 1)
    return ranks, posterior.diagnostics.ok


def _simulate(case: Case, rng: np.random.Generator) -> tuple[Draws, pd.DataFrame]:
    frame = design()
    model = _model(case, case.truth or case.family, frame)
    response = model.response()
    truth = prior_draws(model, 1, rng)
    if truth is None:
        raise ValueError(f"The priors of {case.formula} give no draws.")
    rows = model.rows.cells.take(model.rows.cell_of.to_numpy())
    values = np.hstack([each.draw(rng)[0] for _, each in response.distributions(truth, rows)])
    return truth, frame.assign(y=values + response.family.ordinal)


def _model(case: Case, family: str, frame: pd.DataFrame) -> Model:
    spec = ModelSpec(formula=case.formula, family=family, priors=case.priors, **case.keys)
    levels = tuple(str(k + 1) for k in range(case.categories))
    factors = {"y": FactorSpec(levels=levels)} if levels else {}
    return build_model(spec, as_table(frame, factors, needs_of(spec)), factors)


def _quantities(model: Model, draws: Draws) -> dict[str, Floats]:
    """Return every parameter, two effects of each group term, and the log likelihood."""
    effects = [term.effects[end] for term in model.response().layout.groups for end in (0, -1)]
    found = {name: draws[name] for name in (*(p.name for p in model.parameters), *effects)}
    parts = (values @ model.rows.weights[cells] for cells, values in model.log_likelihood(draws))
    return found | {"log likelihood": sum(parts, np.zeros(len(draws)))}
