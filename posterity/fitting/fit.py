"""A fitted model, and every question that can be asked of it."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from posterity.errors import InputError
from posterity.fitting import answers
from posterity.fitting.criteria import Loo, Waic
from posterity.fitting.display import Block, Printable, ResultFrame
from posterity.fitting.evidence import Estimate, check_evidence
from posterity.fitting.findings import findings
from posterity.fitting.inference_data import inference_data
from posterity.fitting.predicting import prediction_frame, typed_rows
from posterity.fitting.record import Posterior
from posterity.model.draws import Draws
from posterity.model.model import Model
from posterity.model.prior_draws import prior_draws
from posterity.posterior.documents import Document
from posterity.posterior.effects import Effect, compute_effect
from posterity.posterior.estimates import parameter_table, ratio_table
from posterity.posterior.expectation import Expectation, crossing_notes
from posterity.posterior.grid import lay_grid, resolve_scale, used_columns
from posterity.posterior.hypotheses import judge, read_hypothesis
from posterity.posterior.likelihood import Pointwise, relative_efficiency, scan
from posterity.posterior.predictions import Replicates, replicate, residual_table
from posterity.posterior.psis import k_threshold
from posterity.posterior.sensitivity import check_priors
from posterity.spec.models import EffectSpec
from posterity.spec.reading import validated
from posterity.spec.settings import SamplingSpec, SummarySpec

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from xarray import DataTree

Columns = str | Sequence[str]

_PRINTED = ["mean", "sd", "lower", "upper", "pd", "rhat", "ess_bulk", "ess_tail"]


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Printable):
    """A model with its draws. All else is computed when it is first asked for.

    `marginal` is the marginal likelihood if it is already known. `row_labels` is the index of the
    user's DataFrame, if that is what the rows came from.
    """

    model: Model
    posterior: Posterior
    sampling: SamplingSpec
    summary_spec: SummarySpec
    seed: int
    bayes_factors: bool = False
    marginal: Estimate | None = None
    row_labels: pd.Index | None = None

    @property
    def draws(self) -> pd.DataFrame:
        """A row for each draw: `.chain`, `.draw`, every parameter and every group effect."""
        return self.posterior.draws.to_frame()

    def summary(self) -> ResultFrame:
        """Return each parameter's estimates, diagnostics and meaning."""
        return answers.estimates_frame(self._summary.copy())

    def ratios(self) -> ResultFrame:
        """Return the odds ratios of a logit model, or the ratios of one on a log scale."""
        return answers.estimates_frame(
            ratio_table(self.model, self.posterior.draws, self.summary_spec)
        )

    def hypothesis(self, text: str) -> answers.HypothesisResult:
        """Weigh an equality or inequality over parameters, such as "exp(treat) < 1"."""
        draws, hypothesis = self.posterior.draws, read_hypothesis(self.model, text)
        values = hypothesis.evaluate(draws.__getitem__)
        document = judge(self.model, hypothesis, values, draws.chains, self.summary_spec)
        if hypothesis.relation == "=":
            from posterity.fitting.savage_dickey import point_bayes_factor

            document |= point_bayes_factor(self.model, draws, hypothesis, self.seed)
        return answers.HypothesisResult(values, document)

    def predictions(self, by: Columns = (), **keys: Any) -> ResultFrame:
        """Return the average expected response. `keys`: `at`, `response`, `groups`, `scale`."""
        return self._effect_frame({"type": "predictions", "by": by, **keys})

    def comparisons(self, variable: str, **keys: Any) -> ResultFrame:
        """Return differences between a variable's levels. `keys`: those above, and `pairs`."""
        return self._effect_frame({"type": "comparisons", "variable": variable, **keys})

    def slopes(self, variable: str, **keys: Any) -> ResultFrame:
        """Return the average derivative with respect to a variable. `keys`: as for predictions."""
        return self._effect_frame({"type": "slopes", "variable": variable, **keys})

    def effect(self, spec: EffectSpec) -> Effect:
        """Compute an effect from its specification."""
        grid, draws = lay_grid(self.model, spec), self.posterior.draws
        return compute_effect(grid, self.model.rows, draws, self.summary_spec, self.seed)

    def predict(
        self,
        new_rows: Any = None,
        *,
        response: str | None = None,
        groups: str = "observed",
        scale: str | None = None,
        outcomes: bool = False,
        prior: bool = False,
        summary: bool = True,
    ) -> pd.DataFrame:
        """Predict each of `new_rows`, by default the rows that were fitted.

        The result is the expected value or, with `outcomes`, a new observation, noise included.
        `prior` uses draws from the priors. Without `summary` it has a row for each draw.
        """
        keys = {"type": "predictions", "response": response, "groups": groups, "scale": scale}
        asked = validated(EffectSpec, keys)
        chosen, rows = self.model.response(asked.response), self.model.rows
        draws = self.prior_draws(len(self.posterior.draws)) if prior else self.posterior.draws
        if draws is None:
            raise InputError("There are no draws from these priors. Replace any that is `flat`.")
        scale = resolve_scale(chosen, asked.scale)
        expectation = Expectation(chosen, draws, scale, asked.groups, self.seed)
        if new_rows is None:
            frame = rows.cells[used_columns(chosen)].take(rows.cell_of.to_numpy())
            frame = frame.set_axis(self._used_labels)
        else:
            frame = typed_rows(new_rows, rows.cells, expectation)
        spec = self.summary_spec if summary else None
        table, crossings = prediction_frame(expectation, frame, outcomes, spec)
        for note in crossing_notes(crossings):
            warnings.warn(note, stacklevel=2)
        return table

    def residuals(self, response: str | None = None) -> ResultFrame:
        """Return each used row's `observed` and `fitted` value and `residual`, in table order."""
        table = residual_table(self.model.response(response), self.model.rows, self.posterior.draws)
        return answers.residuals_frame(table.set_axis(self._used_labels))

    def prior_draws(self, count: int) -> Draws | None:
        """Return draws from the priors, or None where they are improper."""
        return prior_draws(self.model, count, np.random.default_rng(self.seed))

    def replicates(
        self, count: int = 50, response: str | None = None, prior: bool = False, most: int = 5_000
    ) -> Replicates | None:
        """Simulate `count` data sets of up to `most` observations, for a predictive check."""
        draws = self.posterior.draws
        spaced = np.linspace(0, len(draws) - 1, count).astype(np.int64)
        if (chosen := self.prior_draws(count) if prior else draws.take(spaced)) is None:
            return None
        return replicate(self.model.response(response), self.model.rows, chosen, most, self.seed)

    def loo(self) -> Loo:
        """Return leave-one-out cross-validation, by Pareto-smoothed importance sampling."""
        found, threshold = self._pointwise, k_threshold(len(self.posterior.draws))
        return Loo(found.elpd_loo, found.lppd, self.model.rows.weights, found.pareto_k, threshold)

    def waic(self) -> Waic:
        """Return the widely applicable information criterion."""
        found = self._pointwise
        return Waic(found.lppd - found.variance, found.lppd, self.model.rows.weights)

    def sensitivity(self) -> answers.Sensitivity:
        """Name the parameters whose prior conflicts with the data, or decides the answer."""
        log_likelihood = self._pointwise.log_likelihood
        return answers.Sensitivity(**check_priors(self.model, self.posterior.draws, log_likelihood))

    def log_marginal(self) -> Estimate:
        """Return the log marginal likelihood and its error, by bridge sampling."""
        return self.marginal or self._bridged

    def to_arviz(self, log_likelihood: bool = True) -> "DataTree":
        """Return the draws for ArviZ, by default with every observation's log likelihood."""
        return inference_data(self.model, self.posterior.draws, log_likelihood)

    def results(self) -> Document:
        """Return the fit's part of the results document."""
        return findings(self)

    def plot(self, kind: str = "intervals", **options: Any) -> "Figure":
        """Draw the fit. An unknown `kind` is refused with the list of those there are."""
        from posterity.fitting.figures import plot_fit

        return plot_fit(self, kind, **options)

    @cached_property
    def _summary(self) -> pd.DataFrame:
        posterior = self.posterior
        return parameter_table(
            self.model, posterior.draws, posterior.convergence, self.summary_spec
        )

    @cached_property
    def _pointwise(self) -> Pointwise:
        draws = self.posterior.draws
        efficiency = relative_efficiency(self.posterior.convergence.ess_bulk, len(draws))
        return scan(self.model.log_likelihood(draws), self.model.rows.weights, efficiency)

    @cached_property
    def _bridged(self) -> Estimate:
        from posterity.fitting.marginal import log_marginal

        check_evidence(self.model)
        return log_marginal(self.model, self.seed)

    @property
    def _used_labels(self) -> pd.Index:
        numbers = self.model.rows.cell_of.index
        return numbers.rename("row") if self.row_labels is None else self.row_labels[numbers - 1]

    def _effect_frame(self, keys: Mapping[str, Any]) -> ResultFrame:
        frame = answers.effect_frame(self.effect(validated(EffectSpec, keys)))
        for note in frame.notes:
            warnings.warn(note, stacklevel=3)
        return frame

    def _blocks(self) -> list[Block]:
        heading = answers.heading(self.model, self.posterior, self.summary_spec)
        problems = self.posterior.diagnostics.problems
        doubts = [f"This fit failed its diagnostics. {' '.join(problems)}"] if problems else []
        return [heading, *doubts, self._summary[_PRINTED], *self.model.notes]
