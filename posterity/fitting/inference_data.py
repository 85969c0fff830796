"""A fit in ArviZ's format."""

from typing import TYPE_CHECKING

import numpy as np

from posterity.extras import needs_extra
from posterity.limits import Limit
from posterity.model.draws import Draws
from posterity.model.model import Model

if TYPE_CHECKING:
    from xarray import DataTree

LOG_LIKELIHOODS = Limit(
    200_000_000,
    "values (draws times observations)",
    "Pass `log_likelihood=False`, and use `loo()`.",
)

_OBSERVATION = "observation"


def inference_data(model: Model, draws: Draws, log_likelihood: bool) -> "DataTree":
    """Return the posterior, the observed responses and, if asked, each one's log likelihood.

    Observations come in the table's order, with a row repeated as often as it counts.
    """
    with needs_extra("arviz", "`to_arviz()`"):
        from arviz_base import from_dict

    rows = model.rows
    shape = (draws.chains, len(draws) // draws.chains)
    posterior = {p.name: draws[p.name].reshape(shape) for p in model.parameters}
    dims, coords = {}, {}
    for response in model.responses:
        for term, design in zip(response.layout.groups, response.design.groups, strict=True):
            # A grouping can have several terms, so each effect is a variable of its own.
            size = len(design.levels)
            for place, column in enumerate(design.columns):
                names = term.effects[place * size : (place + 1) * size]
                name = (
                    f"{names[0].removesuffix(f'[{design.levels[0]},{column.name}]')}__{column.name}"
                )
                posterior[name] = draws.by_chain(names)
                dims[name], coords[design.name] = [design.name], list(design.levels)
    groups = {"posterior": posterior}
    if log_likelihood:
        LOG_LIKELIHOODS.check(len(draws) * rows.n, "The log likelihood")
        cells = np.repeat(rows.cell_of.to_numpy(), rows.counts)
        values = np.hstack([chunk for _, chunk in model.log_likelihood(draws)])[:, cells]
        joint = ", ".join(response.name for response in model.responses)
        groups["log_likelihood"] = {joint: values.reshape(*shape, -1)}
        groups["observed_data"] = {r.name: r.y[cells] for r in model.responses}
        dims |= {name: [_OBSERVATION] for name in (joint, *groups["observed_data"])}
    tree: DataTree = from_dict(groups, dims=dims, coords=coords)
    return tree
