"""Ranking fits of one response by how well they should predict new observations."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from posterity.errors import InputError
from posterity.fitting.comparable import check_comparable, joint_cells, response_label
from posterity.fitting.criteria import Loo
from posterity.fitting.display import Block, Printable
from posterity.fitting.fit import Fit
from posterity.fitting.refits import Sampler, refitted_loos
from posterity.fitting.sampling import sample_posterior
from posterity.fitting.verdict import reach_verdict
from posterity.posterior.documents import Document, json_safe
from posterity.posterior.likelihood import total_and_error
from posterity.posterior.weights import akaike_weights, stacking_weights

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PRINTED = ["elpd", "se", "p", "elpd_diff", "se_diff", "weight", "waic_weight", "log_bf"]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Printable):
    """`best` has the highest elpd. `winner` is None unless its lead is clear and can be trusted."""

    response: str
    n: int
    best: str
    winner: str | None
    status: str
    verdict: str
    common_rows: bool
    notes: tuple[str, ...]
    models: Mapping[str, Document]
    bayes_factor_reference: str | None

    @property
    def table(self) -> pd.DataFrame:
        """A row for each model, best first."""
        return pd.DataFrame.from_dict(dict(self.models), orient="index")

    def results(self) -> Document:
        """Return the comparison's part of the results document."""
        document: Document = json_safe(vars(self))
        return document

    def plot(self) -> "Figure":
        """Draw each model's difference in elpd from the best."""
        from posterity.fitting.result_figures import plot_comparison

        return plot_comparison(self.results())

    def _blocks(self) -> list[Block]:
        return [self.verdict, self.table.filter(_PRINTED), *self.notes]


def compare(
    fits: Mapping[str, Fit], *, common_rows: bool = False, sampler: Sampler = sample_posterior
) -> Comparison:
    """Compare named fits of the same observations by leave-one-out cross-validation.

    Up to 25 observations a model with too high a Pareto k are refitted exactly, by `sampler`.
    `common_rows` records that some fits were made again on the rows that all the models share.
    """
    if (
        not isinstance(fits, Mapping)
        or len(fits) < 2
        or not all(isinstance(fit, Fit) for fit in fits.values())
    ):
        raise InputError('`compare` takes two fits or more, by name: {"a": fit, "b": other}.')
    check_comparable({name: fit.model for name, fit in fits.items()})
    loos = refitted_loos(fits, sampler)
    ranked = {name: fits[name] for name in sorted(fits, key=lambda name: -loos[name].elpd)}
    models = _ranking(ranked, loos)
    verdict = reach_verdict(models)
    reference, factors = _bayes_factors(ranked)
    best, first = next(iter(ranked.items()))
    return Comparison(
        response=response_label(first.model),
        n=first.model.rows.n,
        best=best,
        winner=verdict.winner,
        status=verdict.status,
        verdict=verdict.text,
        common_rows=common_rows,
        notes=tuple(_notes(ranked, models, common_rows)),
        models={name: row | factors.get(name, {}) for name, row in models.items()},
        bayes_factor_reference=reference,
    )


def _ranking(fits: Mapping[str, Fit], loos: Mapping[str, Loo]) -> dict[str, Document]:
    """Return the figures of fits that come best first."""
    cells, counts = joint_cells({name: fit.model for name, fit in fits.items()})
    elpd = np.column_stack([loos[n].pointwise[c] for n, c in zip(fits, cells.T, strict=True)])
    waic = np.array([fit.waic().elpd for fit in fits.values()])
    stacking, akaike = stacking_weights(elpd, counts), akaike_weights(waic)
    ranking = {}
    for place, (name, fit) in enumerate(fits.items()):
        loo = loos[name].results()
        difference, error = total_and_error(elpd[:, place] - elpd[:, 0], counts)
        ranking[name] = {
            **{key: loo[key] for key in ("elpd", "se", "p", "max_k", "high_k", "refitted")},
            "elpd_diff": difference,
            "se_diff": error,
            "weight": float(stacking[place]),
            "waic_elpd": float(waic[place]),
            "waic_weight": float(akaike[place]),
            "ok": fit.posterior.diagnostics.ok,
        }
    return ranking


def _bayes_factors(fits: Mapping[str, Fit]) -> tuple[str | None, dict[str, Document]]:
    """Return the model with the highest marginal likelihood, and each one's against it."""
    if not all(fit.bayes_factors for fit in fits.values()):
        return None, {}
    marginals = {name: fit.log_marginal() for name, fit in fits.items()}
    marginals = {name: m for name, m in marginals.items() if m.known}
    if not marginals:
        return None, {}
    reference = max(marginals, key=lambda name: marginals[name].value)
    top = marginals[reference]
    return reference, {
        name: {
            "log_marginal": own.value,
            "log_bf": own.value - top.value,
            "log_bf_error": 0.0 if name == reference else float(np.hypot(own.error, top.error)),
        }
        for name, own in marginals.items()
    }


def _notes(
    fits: Mapping[str, Fit], ranking: Mapping[str, Document], common_rows: bool
) -> Iterator[str]:
    if common_rows:
        yield (
            "The models use different rows, so the comparison rests on extra fits to the "
            f"{next(iter(fits.values())).model.rows.n:,} observations that they have in common."
        )
    for name, fit in fits.items():
        if count := ranking[name]["refitted"]:
            observations = "1 observation" if count == 1 else f"{count} observations"
            yield f"`{name}` was refitted to leave out {observations} with too high a Pareto k."
        if fit.bayes_factors and not fit.log_marginal().known:
            yield f"`{name}` has no Bayes factor: its marginal likelihood could not be estimated."
        if fit.model.spec.method != "sample":
            yield f"`{name}` rests on a Laplace approximation, so its elpd is approximate too."
