"""Figures of results, drawn from their documents and tables."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from posterity.arrays import Floats
from posterity.errors import InputError, suggestion
from posterity.plots.bayes_factors import bayes_factor_plot, robustness_plot
from posterity.plots.densities import density_plot
from posterity.plots.intervals import interval_plot
from posterity.plots.notation import (
    effect_label,
    joined,
    setting,
    terms_label,
    value_text,
    with_short_settings,
)
from posterity.plots.points import scatter_plot
from posterity.plots.profiles import MOST_POINTS, profile_plot
from posterity.plots.style import MOST_SERIES, REFERENCE_LINE
from posterity.posterior.documents import Document

Drawer = TypeVar("Drawer")
ESTIMATE = ["mean", "lower", "upper"]
_FEWEST_CURVE_POINTS = 6


def of_kind(kind: str, drawers: Mapping[str, Drawer]) -> Drawer:
    """Return what draws that kind of plot, refusing an unknown kind."""
    if kind not in drawers:
        raise InputError(f"There is no plot of the kind `{kind}`. {suggestion(kind, drawers)}")
    return drawers[kind]


def estimates_table(summaries: Sequence[Document], **columns: object) -> pd.DataFrame:
    """Return the summaries' means and intervals, beside any further columns."""
    return pd.DataFrame({**pd.DataFrame(summaries, columns=ESTIMATE, dtype=float), **columns})


def plot_table(frame: pd.DataFrame) -> Figure:
    """Draw each row's `mean`, `lower` and `upper`, labelled by the index."""
    return interval_plot(frame[ESTIMATE].assign(label=frame.index.map(str)), "Estimate")


def plot_effect(rows: Sequence[Document], details: Document) -> Figure:
    """Draw an effect along its categories or its grid where it has such a run, else row by row."""
    rows, quantity = with_short_settings(rows), quantity_of(details)
    reference = None if details["type"] == "predictions" else 0
    if "category" in rows[0]:
        series = [joined([row.get("contrast"), setting(row["at"])]) for row in rows]
        table = estimates_table(rows, x=[row["category"] for row in rows], series=series)
        return profile_plot(table, details["response"], quantity, 0)
    if column := _running_column(rows, details):
        return profile_plot(_along(rows, column), column, quantity, reference)
    labels = [effect_label(row, details) or "All rows" for row in rows]
    return interval_plot(estimates_table(rows, label=labels), quantity, reference)


def quantity_of(details: Document) -> str:
    """Name what an effect estimates, for an axis."""
    scales = {"category": "probability", "cumulative": "cumulative probability"}
    quantity = scales.get(details["scale"], f"expected {details['response']}")
    if details["type"] == "comparisons":
        return f"Difference in {quantity}"
    if details["type"] == "slopes":
        return f"Change in {quantity} per unit of {details['variable']}"
    return quantity[0].upper() + quantity[1:]


def _running_column(rows: Sequence[Document], details: Document) -> str | None:
    """Return the grid column to put on the x axis, if the others then make few enough series."""
    values = {column: {row["at"][column] for row in rows} for column in rows[0]["at"]}
    fitting = [column for column in values if len(rows) <= MOST_SERIES * len(values[column])]
    curves = [column for column in fitting if _is_curve(values[column])]
    means = [column for column in fitting if 1 < len(values[column]) <= MOST_POINTS]
    return next(iter(curves + (means if details["type"] == "predictions" else [])), None)


def _is_curve(values: set[str | float]) -> bool:
    return len(values) >= _FEWEST_CURVE_POINTS and not any(isinstance(v, str) for v in values)


def _along(rows: Sequence[Document], column: str) -> pd.DataFrame:
    x = [row["at"][column] for row in rows]
    others = [{name: at for name, at in row["at"].items() if name != column} for row in rows]
    series = [
        joined([row.get("contrast"), setting(at)]) for row, at in zip(rows, others, strict=True)
    ]
    return estimates_table(
        rows, x=x if _is_curve(set(x)) else list(map(value_text, x)), series=series
    )


def plot_hypothesis(draws: Floats, document: Document) -> Figure:
    """Draw the posterior of a hypothesis's left side minus its right."""
    name = f"{document['text']}: left minus right"
    summary = estimates_table([document]).set_axis([name])
    figure = density_plot(pd.DataFrame({name: draws}), summary, "Credible interval")
    figure.axes[0].axvline(0, **REFERENCE_LINE)
    return figure


def plot_loo(pareto_k: Floats, threshold: float) -> Figure:
    """Draw each distinct row's Pareto k, against the highest that is reliable."""
    positions = np.arange(1.0, len(pareto_k) + 1)
    return scatter_plot(positions, pareto_k, "Distinct row", "Pareto k", threshold)


def plot_residuals(frame: pd.DataFrame) -> Figure:
    """Draw each row's `residual` against its `fitted` value."""
    fitted, residual = frame["fitted"].to_numpy(float), frame["residual"].to_numpy(float)
    return scatter_plot(fitted, residual, "Fitted value", "Residual", 0)


def plot_sensitivity(document: Document) -> Figure:
    """Draw how far each parameter moves when the prior or the likelihood is scaled."""
    ranked = sorted(document["parameters"].items(), key=lambda item: -(item[1]["prior"] or 0))
    rows = [
        {"label": name, "series": part.capitalize(), **dict.fromkeys(ESTIMATE, moves[part] or 0)}
        for name, moves in ranked
        for part in ("prior", "likelihood")
    ]
    note = "The line marks the threshold."
    return interval_plot(pd.DataFrame(rows), "Sensitivity", document["threshold"], [note])


def plot_comparison(document: Document) -> Figure:
    """Draw each model's elpd against the best one's."""
    models = pd.DataFrame.from_dict(document["models"], orient="index")
    gap, margin = models["elpd_diff"].astype(float), 2 * models["se_diff"].astype(float)
    table = pd.DataFrame(
        {"label": models.index, "mean": gap, "lower": gap - margin, "upper": gap + margin}
    )
    note = "Bars reach two standard errors either side. Further right predicts better."
    return interval_plot(table, "Difference in elpd from the best model", 0, [note])


def plot_anova(results: Document, kind: str = "models") -> Figure:
    """Draw an ANOVA's `models`, its `effects` or its `robustness` to the priors' scale."""
    return of_kind(kind, ANOVA_PLOTS)(results)


def _anova_models(results: Document) -> Figure:
    models = pd.DataFrame(results["models"])
    table = models.assign(label=models["terms"].map(terms_label))
    return bayes_factor_plot(table, "Bayes factor against the null model")


def _anova_effects(results: Document) -> Figure:
    effects = {n: p for n, p in results["parameters"].items() if n not in ("mu", "sigma2")}
    table = estimates_table(list(effects.values()), label=list(effects))
    return interval_plot(table, f"Effect on {results['response']}", 0)


def _anova_robustness(results: Document) -> Figure:
    rows = pd.DataFrame(results["robustness"])
    return robustness_plot(rows.assign(series=rows["terms"].map(terms_label)))


ANOVA_PLOTS: Mapping[str, Callable[[Document], Figure]] = {
    "models": _anova_models,
    "effects": _anova_effects,
    "robustness": _anova_robustness,
}
