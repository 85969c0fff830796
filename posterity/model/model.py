"""A model: its responses over the rows that are complete for it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

import numpy as np

from posterity.arrays import Floats
from posterity.data.rows import Rows
from posterity.data.table import Table
from posterity.errors import InputError, listed, suggestion
from posterity.model.draws import Draws
from posterity.model.log_prior import log_priors
from posterity.model.parameters import Parameter
from posterity.model.response import Response
from posterity.spec.factors import FactorSpec
from posterity.spec.models import ModelSpec


@dataclass(frozen=True, eq=False)
class Model:
    """Responses that are independent given their predictors."""

    spec: ModelSpec
    table: Table
    factors: Mapping[str, FactorSpec]
    rows: Rows
    responses: tuple[Response, ...]

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        """The summarised parameters. Group effects are only in the draws."""
        return tuple(p for response in self.responses for p in response.parameters.values())

    @property
    def priors(self) -> tuple[tuple[str, str, bool], ...]:
        """The priors in force: each one's label and text, and whether it was stated."""
        return tuple(
            dict.fromkeys((p.prior_label, str(p.prior), p.stated) for p in self.parameters)
        )

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know about the design."""
        return tuple(dict.fromkeys(note for r in self.responses for note in _notes(r)))

    def response(self, name: str | None = None) -> Response:
        """Return the named response, or the only one."""
        by_name = {response.name: response for response in self.responses}
        if name is None and len(by_name) > 1:
            raise InputError(
                f"The model has the responses {listed(by_name)}. Name one as `response`."
            )
        if name is not None and name not in by_name:
            raise InputError(f"The model has no response `{name}`. {suggestion(name, by_name)}")
        return self.responses[0] if name is None else by_name[name]

    def log_likelihood(self, draws: Draws) -> Iterator[tuple[slice, Floats]]:
        """Yield the (S, cells) log likelihood of one observation of each cell, in chunks."""
        width = max(_likelihood_width(response) for response in self.responses)
        for parts in zip(*(r.log_likelihood(draws, width) for r in self.responses), strict=True):
            cells, first = parts[0]
            yield cells, sum((values for _, values in parts[1:]), first)

    def log_priors(self, draws: Draws) -> dict[str, Floats]:
        """Return each top-level prior's log density, by its label."""
        densities: dict[str, Floats] = {}
        for response in self.responses:
            for label, density in log_priors(response, draws).items():
                densities[label] = densities.get(label, 0) + density
        return densities

    def without_one(self, cell: int) -> "Model":
        """Return the same design and priors, with one observation of `cell` left out."""
        weights = self.rows.weights.copy()
        weights[cell] -= 1
        responses = tuple(replace(response, weights=weights) for response in self.responses)
        return replace(self, rows=replace(self.rows, weights=weights), responses=responses)

    def fingerprint(self) -> str:
        """Return a hash of all that decides the posterior and the names in its draws."""
        digest = sha256(self.spec.method.encode())
        for response in self.responses:
            priors = [(p.name, p.prior) for p in response.parameters.values()]
            effects = [term.effects for term in response.layout.groups]
            digest.update(repr((str(response.family), priors, effects)).encode())
            for array in _arrays(response):
                digest.update(repr(array.shape).encode())
                digest.update(array.astype(float).tobytes())
        return digest.hexdigest()


def _likelihood_width(response: Response) -> int:
    """Return the values that the log likelihood holds for each draw and cell."""
    return (
        len(response.categories)
        if response.family.ordinal and not response.family.cumulative
        else 1
    )


def _arrays(response: Response) -> list[np.ndarray]:
    inputs, mean = response.inputs, response.inputs.mean
    return [
        *(response.y, response.weights, response.means, response.spread_means),
        *(inputs.spread, inputs.trials, mean.population, mean.specific, mean.offset),
        *(mean.multipliers, *mean.steps),
        *(array for group in mean.groups for array in (group.index, group.values)),
    ]


def _notes(response: Response) -> list[str]:
    notes = [
        *response.design.notes,
        *(response.spread_design.notes if response.spread_design else ()),
    ]
    categories = response.categories
    if response.family.support == "binary" and categories not in (("0", "1"), ("FALSE", "TRUE")):
        notes.append(
            f"The model gives the probability that `{response.name}` is `{categories[1]}`."
        )
    if response.family.ordinal:
        empty = np.bincount(response.y.astype(int), minlength=len(categories)) == 0
        if empty.any():
            unseen = listed(categories[k] for k in np.flatnonzero(empty))
            notes.append(
                f"No row has `{response.name}` equal to {unseen}; the model keeps it possible."
            )
    return notes
