"""Which figures a report gets, as SVG files by name."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd
from matplotlib.figure import Figure

from posterity.fitting import effect_figures, result_figures
from posterity.fitting.figures import MOST_PRIORS, plot_fit
from posterity.model.parameters import COEFFICIENT_KINDS
from posterity.model.response import Response
from posterity.plots.export import as_svg
from posterity.plots.history import history_plot
from posterity.plots.intervals import interval_plot
from posterity.posterior.documents import Document
from posterity.report.gallery import figure_file
from posterity.report.sections import succeeded, without_group_labels

if TYPE_CHECKING:
    from posterity.fitting.fit import Fit

Drawing = tuple[str, Callable[[], Figure]]

# Rows times categories. Past this, an effect that nobody asked for is not worth its time.
_LARGEST_UNASKED = 50_000


def model_figures(fit: "Fit", results: Document) -> dict[str, bytes]:
    """Draw a model's parameters, effects and responses. No figure holds the model's name."""
    return _as_files(_of_model(fit, results))


def anova_figures(results: Document) -> dict[str, bytes]:
    """Draw each kind of an ANOVA's figures."""
    plots = result_figures.ANOVA_PLOTS.items()
    return _as_files((figure_file(kind), partial(plot, results)) for kind, plot in plots)


def run_figures(document: Document, history: Sequence[Document]) -> dict[str, bytes]:
    """Draw the comparisons, the coefficients across models, and the estimates across runs."""
    return _as_files(_of_run(without_group_labels(document), history))


def _as_files(drawings: Iterable[Drawing]) -> dict[str, bytes]:
    return {name: as_svg(draw) for name, draw in drawings}


def _of_model(fit: "Fit", results: Document) -> Iterator[Drawing]:
    proper = fit.prior_draws(1) is not None
    yield figure_file("densities"), partial(plot_fit, fit, "densities")
    if proper:
        swayed = [
            name for name, s in results["sensitivity"]["parameters"].items() if s["diagnosis"]
        ]
        yield (
            figure_file("priors"),
            partial(plot_fit, fit, "priors", parameters=swayed[:MOST_PRIORS]),
        )
    if not results["approximate"]:
        yield figure_file("traces"), partial(plot_fit, fit, "traces")
    for name, rows in results["effects"].items():
        details = results["effect_details"][name]
        yield figure_file("effect", name), partial(result_figures.plot_effect, rows, details)
        yield from _moderation(fit, name, details["spec"])
    for response in fit.model.responses:
        asked = {
            d["type"] for d in results["effect_details"].values() if d["response"] == response.name
        }
        for kind in _response_kinds(fit, response, asked, proper):
            yield (
                figure_file(kind, response.name),
                partial(plot_fit, fit, kind, response=response.name),
            )


def _is_small(fit: "Fit", response: Response) -> bool:
    return len(fit.model.rows.cells) * max(1, len(response.categories)) <= _LARGEST_UNASKED


def _response_kinds(fit: "Fit", response: Response, asked: set[str], proper: bool) -> list[str]:
    has_factor = bool(effect_figures.small_factors(response))
    conditions = has_factor and _is_small(fit, response)
    kinds = {
        "means": conditions and "predictions" not in asked,
        "differences": conditions and response.family.ordinal and "comparisons" not in asked,
        "predictive": True,
        "violins": has_factor and response.family.continuous,
        "prior_predictive": proper,
    }
    return [kind for kind, suits in kinds.items() if suits]


def _moderation(fit: "Fit", name: str, spec: Document) -> Iterator[Drawing]:
    """Yield the figures of slopes that one column moderates."""
    response = fit.model.response(spec["response"])
    moderators = {*spec["by"], *spec["at"]} - {spec["variable"]}
    if spec["type"] != "slopes" or len(moderators) != 1 or not _is_small(fit, response):
        return
    (moderator,) = moderators
    numeric = effect_figures.is_numeric(response, moderator)
    if not numeric and moderator not in effect_figures.small_factors(response):
        return
    options = {key: spec[key] for key in ("variable", "response", "groups")}
    for kind in ("simple_slopes", "johnson_neyman") if numeric else ("simple_slopes",):
        yield figure_file(kind, name), partial(plot_fit, fit, kind, moderator=moderator, **options)


def _of_run(document: Document, history: Sequence[Document]) -> Iterator[Drawing]:
    for label, comparison in succeeded(document, "comparisons").items():
        yield figure_file("elpd", label), partial(result_figures.plot_comparison, comparison)
    for (response, family), rows in _coefficients(document).items():
        label = f"Coefficient for {response}, {family}"
        draw = partial(interval_plot, _by_meaning(pd.DataFrame(rows)), label, 0)
        yield figure_file("coefficients", f"{response} {family}"), draw
    estimates = [
        {"x": number, "label": f"{name} ({model})", **estimate}
        for number, run in enumerate(history, start=1)
        for model, named in run["estimates"].items()
        for name, estimate in named.items()
        if estimate["mean"] is not None and name not in document["models"][model]["withheld"]
    ]
    table = pd.DataFrame(estimates, columns=["x", "label", *result_figures.ESTIMATE])
    if table["x"].nunique() > 1:
        yield figure_file("history"), partial(history_plot, table)


def _coefficients(document: Document) -> dict[tuple[str, str], list[Document]]:
    """Return all models' coefficients by response and family, which decide their scale."""
    scales = defaultdict(list)
    for name, model in succeeded(document, "models").items():
        for label, summary in model["parameters"].items():
            if summary["kind"] in COEFFICIENT_KINDS:
                family = model["responses"][summary["response"]]["family"]
                row = {**summary, "label": label, "series": name}
                scales[summary["response"], family].append(row)
    return scales


def _by_meaning(table: pd.DataFrame) -> pd.DataFrame:
    """Give coefficients that share a name but not a meaning a row each."""
    by_name = table.groupby("label")["meaning"]
    variant = by_name.transform(lambda meanings: pd.factorize(meanings)[0] + 1).astype(str)
    marked = table["label"] + " (meaning " + variant + ")"
    return table.assign(label=table["label"].where(by_name.transform("nunique") == 1, marked))
