"""The answers that a fit gives, in forms that print and plot."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from posterity.arrays import Floats
from posterity.errors import listed
from posterity.fitting.display import Block, Printable, ResultFrame, result_frame
from posterity.fitting.record import Posterior
from posterity.model.model import Model
from posterity.posterior.documents import Document
from posterity.posterior.effects import Effect
from posterity.posterior.summary import SUMMARY
from posterity.spec.settings import SummarySpec

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_EVIDENCE = ("prob", "evidence_ratio", "evidence_ratio_bound", "bf10", "bf10_error", "bf10_bound")


@dataclass(frozen=True, eq=False, repr=False)
class HypothesisResult(Printable):
    """The draws of left minus right. Each key of `results()` is an attribute, such as `prob`."""

    draws: Floats
    _document: Document

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._document:
            raise AttributeError(f"This hypothesis has no `{name}`.")
        return self._document[name]

    def results(self) -> Document:
        """Return the hypothesis's part of the results document."""
        return dict(self._document)

    def plot(self) -> "Figure":
        """Draw the density of left minus right, with its interval."""
        from posterity.fitting.result_figures import plot_hypothesis

        return plot_hypothesis(self.draws, self._document)

    def _blocks(self) -> list[Block]:
        found = self._document
        figures = {key: found[key] for key in (*SUMMARY, *_EVIDENCE) if found.get(key) is not None}
        table = pd.DataFrame([figures], index=[found["text"]])
        notes = filter(None, map(found.get, ("note", "bf10_note")))
        return [table, f"Estimated: {found['meaning']}.", *notes]


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity(Printable):
    """Each parameter's sensitivity to the priors and to the likelihood."""

    threshold: float
    parameters: Mapping[str, Document]
    notes: list[str]

    @property
    def table(self) -> pd.DataFrame:
        """A row for each parameter, with its `prior`, `likelihood` and `diagnosis`."""
        return pd.DataFrame.from_dict(dict(self.parameters), orient="index")

    def results(self) -> Document:
        """Return this check's part of the results document."""
        return dict(vars(self))

    def plot(self) -> "Figure":
        """Draw the two sensitivities against the threshold."""
        from posterity.fitting.result_figures import plot_sensitivity

        return plot_sensitivity(self.results())

    def _blocks(self) -> list[Block]:
        notes = self.notes or ["No parameter is sensitive to the priors."]
        return [self.table.fillna({"diagnosis": ""}), *notes]


def heading(model: Model, posterior: Posterior, spec: SummarySpec) -> str:
    """Say what was fitted, to which rows, and how."""
    rows, record = model.rows, posterior.record
    lines = [f"{response.formula.text}    [{response.family}]" for response in model.responses]
    spreads = {"sigma": model.spec.sigma, "disc": model.spec.disc}
    lines += [f"{name} {formula}" for name, formula in spreads.items() if formula]
    dropped = f" ({rows.dropped:,} dropped for a missing {listed(rows.missing)})"
    method = (
        f"in {record.chains} chains"
        if record.method == "sample"
        else "from a Laplace approximation"
    )
    interval = "equal-tailed" if spec.interval == "eti" else "highest-density"
    lines.append(
        f"{rows.n:,} observations{dropped if rows.dropped else ''}; {len(posterior.draws):,} draws "
        f"{method}; {100 * spec.probability:g}% {interval} intervals"
    )
    return "\n".join(lines)


def estimates_frame(table: pd.DataFrame) -> ResultFrame:
    """Return a table of summaries that plots as intervals."""
    return result_frame(table, partial(_draw, "plot_table", table))


def residuals_frame(table: pd.DataFrame) -> ResultFrame:
    """Return a table of residuals that plots against the fitted values."""
    return result_frame(table, partial(_draw, "plot_residuals", table))


def effect_frame(effect: Effect) -> ResultFrame:
    """Return an effect with a column for each of its grid's, any contrast and any category."""
    labels = pd.DataFrame(effect.labels)
    figures = labels.drop(columns="at").assign(**effect.summary)
    at = pd.DataFrame(list(labels["at"]), index=labels.index)
    at = at.rename(columns={name: f"at_{name}" for name in figures})
    details = effect.details()
    drawing = partial(_draw, "plot_effect", effect.rows(), details)
    return result_frame(at.join(figures), drawing, effect.draws, tuple(details["notes"]))


def _draw(plot: str, *arguments: Any) -> "Figure":
    """Call a function of `result_figures`, which loads Matplotlib, only once it is needed."""
    from posterity.fitting import result_figures

    figure: Figure = getattr(result_figures, plot)(*arguments)
    return figure
