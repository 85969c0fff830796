"""Exact leave-one-out values, for the observations that importance sampling cannot reach."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from posterity.fitting.criteria import Loo
from posterity.fitting.fit import Fit
from posterity.fitting.record import Posterior
from posterity.model.model import Model
from posterity.posterior.psis import log_sum_exp
from posterity.spec.settings import SamplingSpec
from posterity.threads import CORES

MOST_REFITS = 25

Sampler = Callable[[Model, SamplingSpec, int], Posterior]


def refitted_loos(fits: Mapping[str, Fit], sampler: Sampler) -> dict[str, Loo]:
    """Return each fit's LOO, refitting its doubtful observations if they are few enough.

    One refit serves all the observations of a cell. A refit that fails its own diagnostics is
    not used, so its observations stay doubtful.
    """
    loos = {name: fit.loo() for name, fit in fits.items()}
    wanted = [
        (name, int(cell))
        for name, loo in loos.items()
        if loo.high_k <= MOST_REFITS and fits[name].posterior.diagnostics.ok
        for cell in loo.doubtful_cells
    ]
    exact: dict[str, dict[int, float]] = {name: {} for name in fits}
    with ThreadPoolExecutor(CORES) as pool:
        elpds = pool.map(lambda job: _exact_elpd(fits[job[0]], job[1], sampler), wanted)
        for (name, cell), elpd in zip(wanted, elpds, strict=True):
            if elpd is not None:
                exact[name][cell] = elpd
    return {name: loo.with_exact(exact[name]) for name, loo in loos.items()}


def _exact_elpd(fit: Fit, cell: int, sampler: Sampler) -> float | None:
    posterior = sampler(fit.model.without_one(cell), fit.sampling, fit.seed)
    if not posterior.diagnostics.ok:
        return None
    chunks = fit.model.log_likelihood(posterior.draws)
    held_out = next(values[:, cell - cells.start] for cells, values in chunks if cell < cells.stop)
    return float(log_sum_exp(held_out[None])[0] - np.log(len(held_out)))
