"""Bayesian ANOVA: default Bayes factors, the full model's posterior and the classical table."""

import warnings
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from posterity.data.loading import as_table
from posterity.fitting.display import Block, Printable, ResultFrame, result_frame
from posterity.gprior.design import AnovaDesign, anova_needs, build_anova
from posterity.gprior.evidence import Integrator
from posterity.gprior.prior import Evidence
from posterity.gprior.results import (
    all_notes,
    describe_anova,
    inclusion_rows,
    model_rows,
    parameter_rows,
    robustness_rows,
)
from posterity.gprior.space import Terms
from posterity.posterior.documents import Document, json_safe
from posterity.spec.analysis import Analysis
from posterity.spec.models import AnovaSpec
from posterity.spec.reading import validated
from posterity.spec.settings import DEFAULT_SEED, SummarySpec

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from posterity.gprior.classical import ClassicalTable
    from posterity.gprior.sampling import Sample


class Anova(Printable):
    """An ANOVA's results. Each part is computed when it is first asked for, and then kept."""

    def __init__(self, design: AnovaDesign, summary_spec: SummarySpec, seed: int) -> None:
        self.design, self.summary_spec, self.seed = design, summary_spec, seed
        self._known = describe_anova(design)

    @classmethod
    def from_parts(
        cls,
        design: AnovaDesign,
        summary_spec: SummarySpec,
        seed: int,
        draws: pd.DataFrame,
        document: Document,
    ) -> "Anova":
        """Undo `to_parts`, computing nothing again."""
        restored = cls(design, summary_spec, seed)
        restored.draws, restored._known = draws, dict(document)
        return restored

    @property
    def models(self) -> ResultFrame:
        """Each model's log Bayes factor against the null and its proportional error, best first."""
        return self._frame(_by_model(self._section("models")), "models")

    @property
    def inclusion(self) -> pd.DataFrame:
        """Each term's log Bayes factor, across the pairs of models that differ only by it."""
        return pd.DataFrame.from_dict(self._section("inclusion"), "index").rename_axis("term")

    @property
    def robustness(self) -> ResultFrame:
        """The best and the full models' Bayes factors at multiples of the prior scales."""
        table = _by_model(self._section("robustness")).set_index("multiplier", append=True)
        return self._frame(table, "robustness")

    @property
    def classical(self) -> pd.DataFrame:
        """The F test of each term. It is empty where terms are confounded."""
        tests = {test["term"]: test for test in self._section("classical")}
        table = pd.DataFrame.from_dict(tests, "index").drop(columns="term", errors="ignore")
        return table.rename_axis("term").fillna(float("nan")).infer_objects()

    @property
    def notes(self) -> tuple[str, ...]:
        """Advice on the formula, and what a reader should know of the design."""
        return tuple(self._section("notes"))

    @cached_property
    def draws(self) -> pd.DataFrame:
        """The full model's posterior draws, with the g's and the random effects."""
        return self._sample.everything().to_frame()

    def summary(self) -> ResultFrame:
        """Return the full model's intercept, sum-to-zero effects and residual variance."""
        table = pd.DataFrame.from_dict(self._section("parameters"), "index")
        problems = tuple(self._section("diagnostics")["problems"])
        if problems:
            warnings.warn(f"The draws failed their diagnostics. {' '.join(problems)}", stacklevel=2)
        return self._frame(table.rename_axis("parameter"), "effects", problems)

    def results(self) -> Document:
        """Return every result as one JSON-safe document."""
        return deepcopy(self._known | {name: self._section(name) for name in _SECTIONS})

    def to_parts(self) -> tuple[pd.DataFrame, Document]:
        """Return the draws and the results, for storing."""
        return self.draws, self.results()

    def plot(self, kind: str = "models") -> "Figure":
        """Draw the Bayes factors ("models"), their "robustness", or the "effects"."""
        from posterity.fitting.result_figures import plot_anova

        self._section({"effects": "parameters", "robustness": "robustness"}.get(kind, "models"))
        return plot_anova(self._known, kind)

    def _blocks(self) -> list[Block]:
        rows, spec = self.design.rows, self.design.spec
        dropped = f" ({rows.dropped:,} dropped for missing values)" if rows.dropped else ""
        null = " + ".join(f"(1 | {term.name})" for term in self.design.random) or "the intercept"
        return [
            f"ANOVA of {spec.formula}, on {rows.n:,} observations{dropped}",
            *self.notes,
            f"Log Bayes factors against {null} alone, with their proportional errors:",
            self.models,
            "Inclusion, across matched models:",
            self.inclusion,
            self._section("classical_method"),
            *([self.classical.dropna(axis=1, how="all")] if self._section("classical") else []),
        ]

    def _frame(self, table: pd.DataFrame, kind: str, notes: tuple[str, ...] = ()) -> ResultFrame:
        return result_frame(table, lambda: self.plot(kind), notes=notes)

    def _section(self, name: str) -> Any:
        if name not in self._known:
            self._known[name] = json_safe(_SECTIONS[name](self))
        return self._known[name]

    @cached_property
    def _classical(self) -> "ClassicalTable":
        from posterity.gprior.classical import classical_table

        return classical_table(self.design)

    @cached_property
    def _integrator(self) -> Integrator:
        return Integrator(self.design)

    @cached_property
    def _bayes_factors(self) -> dict[Terms, Evidence]:
        models = self.design.models
        found = zip(models, self._integrator.bayes_factors(models), strict=True)
        return dict(sorted(found, key=lambda pair: -pair[1].log_bf))

    @cached_property
    def _sample(self) -> "Sample":
        from posterity.gprior.sampling import sample_posterior

        return sample_posterior(self.design, self.seed)


_SECTIONS: dict[str, Callable[[Anova], Any]] = {
    "method": lambda a: a._integrator.method,
    "notes": lambda a: all_notes(a.design, a._bayes_factors),
    "models": lambda a: model_rows(a._bayes_factors),
    "inclusion": lambda a: inclusion_rows(a.design, a._bayes_factors),
    "robustness": lambda a: robustness_rows(a.design, a._integrator, a._bayes_factors),
    "parameters": lambda a: parameter_rows(
        a.design, a._sample.summarised, a._sample.convergence, a.summary_spec
    ),
    "diagnostics": lambda a: asdict(a._sample.diagnostics),
    "classical": lambda a: list(map(asdict, a._classical.tests)),
    "classical_method": lambda a: a._classical.method,
}


def run_anova(design: AnovaDesign, summary_spec: SummarySpec, seed: int) -> Anova:
    """Compute the Bayes factors, and leave the rest until it is asked for."""
    result = Anova(design, summary_spec, seed)
    result._section("models")
    return result


def anova(
    formula: str,
    table: Any,
    *,
    models: str = "withmain",
    scales: Mapping[str, float] | None = None,
    factors: Mapping[str, Mapping[str, Any]] | None = None,
    summary: Mapping[str, Any] | None = None,
    seed: int = DEFAULT_SEED,
    **data: Any,
) -> Anova:
    """Compare the models within `formula` by the default Bayes factors of Rouder et al. (2012).

    `table` is a DataFrame, anything that exports Arrow, or a path. The keywords are the analysis
    file's keys; `data` takes those of `[data]`, such as `counts`.
    """
    spec = validated(AnovaSpec, {"formula": formula, "models": models, "scales": scales or {}})
    given = {"factors": factors or {}, "summary": summary or {}, "seed": seed}
    settings = validated(
        Analysis, given | {"name": "anova", "data": {"source": "table"}, "anova": {"anova": spec}}
    )
    typed = as_table(table, settings.factors, anova_needs(spec), **data)
    return run_anova(build_anova(spec, typed), settings.summary, settings.seed)


def _by_model(rows: list[Document]) -> pd.DataFrame:
    index = pd.Index([" + ".join(row["terms"]) for row in rows], name="model")
    return pd.DataFrame(
        {key: [row[key] for row in rows] for key in rows[0] if key != "terms"}, index
    )
