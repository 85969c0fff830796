"""A fit in ArviZ's format."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from posterity.arrays import Floats
from posterity.design.groups import GroupDesign
from posterity.extras import needs_extra
from posterity.fitting.comparable import response_label
from posterity.limits import Limit
from posterity.model.draws import Draws
from posterity.model.model import Model
from posterity.posterior.predictions import values_of

if TYPE_CHECKING:
    from xarray import DataTree

LOG_LIKELIHOODS = Limit(
    200_000_000,
    "values (draws times observations)",
    "Pass `log_likelihood=False`, and use `loo()`.",
)

_OBSERVATION = "observation"
_T = TypeVar("_T")


def inference_data(model: Model, draws: Draws, log_likelihood: bool) -> "DataTree":
    """Return the posterior and, if asked, each observation with its log likelihood.

    Observations come in the table's order, with a row repeated as often as it counts.
    """
    with needs_extra("arviz", "`to_arviz()`"):
        from arviz_base import from_dict

    shape = (draws.chains, len(draws) // draws.chains)
    posterior: dict[str, Floats] = {p.name: draws[p.name].reshape(shape) for p in model.parameters}
    dims, coords = {}, {}
    for name, design, effects in _group_effects(model):
        posterior[name] = draws.by_chain(effects)
        dims[name], coords[design.name] = [design.name], list(design.levels)
    groups: dict[str, dict[str, Floats]] = {"posterior": posterior}
    if log_likelihood:
        LOG_LIKELIHOODS.check(len(draws) * model.rows.n, "The log likelihood")
        cells = np.repeat(model.rows.cell_of.to_numpy(), model.rows.counts)
        values = np.hstack([chunk for _, chunk in model.log_likelihood(draws)])[:, cells]
        joint = response_label(model)
        groups["log_likelihood"] = {joint: values.reshape(*shape, -1)}
        groups["observed_data"] = {r.name: values_of(r, r.y)[cells] for r in model.responses}
        dims |= {name: [_OBSERVATION] for name in (joint, *groups["observed_data"])}
    # A DataTree reads `/` in a name as a path.
    groups = {key: _without_slashes(group) for key, group in groups.items()}
    tree: DataTree = from_dict(groups, dims=_without_slashes(dims), coords=coords)
    return tree


def _group_effects(model: Model) -> Iterator[tuple[str, GroupDesign, Sequence[str]]]:
    """Yield each effect's name, such as `r_id__x`, its grouping, and its name at every level."""
    for response in model.responses:
        for term, design in zip(response.layout.groups, response.design.groups, strict=True):
            size = len(design.levels)
            for place, sd in enumerate(term.sds):
                effects = term.effects[place * size : (place + 1) * size]
                yield f"r_{sd.name.removeprefix('sd_')}", design, effects


def _without_slashes(named: Mapping[str, _T]) -> dict[str, _T]:
    return {name.replace("/", "\N{DIVISION SLASH}"): value for name, value in named.items()}
