"""Tables of estimates, comparisons and Bayes factors."""

import math
from collections.abc import Callable

from posterity.plots.notation import first_of, terms_label, value_text, with_short_settings
from posterity.posterior.documents import Document
from posterity.report import numbers
from posterity.report.data_grids import listed_parameters
from posterity.report.flags import UNRELIABLE, fit_flag, hypothesis_flag, parameter_flag
from posterity.report.grid import Cell, Field, Grid, grid_of
from posterity.report.numbers import bayes_factor, fixed, percent_error, probability, significant
from posterity.report.prose import code

Named = tuple[str, Document]
_MOST_CATEGORIES = 20
_MOST_ANOVA_MODELS = 40
# Kinds of parameter, and the name of an ANOVA's variance, whose parameters have no kind.
_ALWAYS_POSITIVE = ("sd", "sigma", "simo", "nu", "shape", "ndt", "sigma2")


def _number(heading: str, key: str, show: Callable[[float], str]) -> Field[Named]:
    """Return a column of one key's values, which is empty where there is none."""
    return Field(heading, lambda item: "" if item[1].get(key) is None else show(item[1][key]))


def _decimals(heading: str, key: str, decimals: int) -> Field[Named]:
    return _number(heading, key, lambda value: fixed(value, decimals))


def _estimate_fields(flag: Callable[[Named], str], heading: str = "Mean") -> list[Field[Named]]:
    return [
        Field(heading, lambda item: numbers.summary_number(item[1], "mean")),
        Field("Interval", lambda item: Cell(numbers.interval(item[1]), flag=flag(item))),
    ]


def parameters_grid(fit: Document) -> Grid:
    """Tabulate the parameters of a model or an ANOVA, with their meanings."""
    parameters, note = listed_parameters(fit)
    ratios = fit.get("ratios", {})
    odds = all(ratio["kind"] == "odds ratio" for ratio in ratios.values())

    def ratio_cell(item: Named) -> str:
        return numbers.ratio_estimate(ratios[item[0]], item[1]) if item[0] in ratios else ""

    def direction(item: Named) -> str:
        name, summary = item
        return "" if summary.get("kind", name) in _ALWAYS_POSITIVE else probability(summary["pd"])

    return grid_of(
        parameters.items(),
        Field("Parameter", lambda item: Cell(item[0], item[1]["meaning"]), numeric=False),
        *_estimate_fields(lambda item: parameter_flag(fit, item[0])),
        Field("Odds ratio" if odds else "Ratio", ratio_cell),
        Field("pd", direction),
        _number("ROPE", "rope", numbers.rope_share),
        _decimals("R\N{NON-BREAKING HYPHEN}hat", "rhat", 3),
        _number("ESS", "ess_bulk", numbers.effective_size),
        note=note,
    )


def hypotheses_grid(model: Document) -> Grid:
    """Tabulate each hypothesis's left side minus its right, and its evidence."""
    return grid_of(
        model["hypotheses"].items(),
        Field("Hypothesis", lambda item: Cell(item[0], code(item[1]["text"])), numeric=False),
        *_estimate_fields(lambda i: hypothesis_flag(model, i[1]["parameters"]), "Left minus right"),
        _number("Probability", "prob", probability),
        Field("Evidence ratio", lambda item: _evidence_ratio(item[1])),
        Field("BF₁₀", lambda item: _point_evidence(item[1])),
    )


def _evidence_ratio(hypothesis: Document) -> str:
    if (ratio := hypothesis.get("evidence_ratio")) is not None:
        return significant(ratio, 2)
    return _bound(hypothesis.get("evidence_ratio_bound"))


def _point_evidence(hypothesis: Document) -> str | Cell:
    found = _bayes_factor(hypothesis.get("log_bf10"), hypothesis.get("bf10_error"))
    return found or _bound(hypothesis.get("bf10_bound"))


def _bound(least: float | None) -> str:
    return f"> {numbers.lower_bound(least)}" if least else ""


def effect_rows(model: Document, name: str) -> list[Document]:
    """Return an effect's rows as they are shown: without P(y <= the top category), which is 1."""
    rows = model["effects"][name]
    if model["effect_details"][name]["scale"] == "cumulative":
        rows = [row for row in rows if row["category"] != rows[-1]["category"]]
    return numbers.with_like_digits(with_short_settings(rows))


def effect_grid(model: Document, name: str) -> Grid:
    """Tabulate an effect. Of very many categories, some are picked at even steps."""
    rows, details = effect_rows(model, name), model["effect_details"][name]
    categories = list(dict.fromkeys(row.get("category") for row in rows))
    picked = {*categories[:: math.ceil(len(categories) / _MOST_CATEGORIES)], categories[-1]}
    category = details["response"] + " at or below" * (details["scale"] == "cumulative")
    signed = details["type"] != "predictions"
    return grid_of(
        [(name, row) for row in rows if row.get("category") in picked],
        *map(_setting_field, rows[0]["at"]),
        Field("Contrast", lambda item: item[1].get("contrast", ""), numeric=False),
        Field(category, lambda item: item[1].get("category", ""), numeric=False),
        *_estimate_fields(lambda _: fit_flag(model)),
        Field("pd", lambda item: probability(item[1]["pd"]) if signed else ""),
        _number("ROPE", "rope", numbers.rope_share),
        note=first_of(len(picked), len(categories), "categories"),
    )


def _setting_field(column: str) -> Field[Named]:
    return Field(column, lambda item: value_text(item[1]["at"][column]), numeric=False)


def comparison_grid(comparison: Document) -> Grid:
    """Tabulate the compared models, the best first."""

    def difference(item: Named) -> Cell:
        model = item[1]
        flags = [
            "" if model["ok"] else UNRELIABLE,
            f"Pareto k too high for {model['high_k']:,}" if model["high_k"] else "",
        ]
        return Cell(fixed(model["elpd_diff"], 1), flag=". ".join(filter(None, flags)))

    return grid_of(
        comparison["models"].items(),
        Field("Model", lambda item: item[0], numeric=False),
        _decimals("elpd", "elpd", 1),
        Field("Difference", difference),
        _decimals("Its SE", "se_diff", 1),
        _decimals("Stacking weight", "weight", 2),
        _decimals("WAIC weight", "waic_weight", 2),
        Field(
            "Bayes factor",
            lambda item: _bayes_factor(*map(item[1].get, ("log_bf", "log_bf_error"))),
        ),
        most=len(comparison["models"]),
    )


def _bayes_factor(log_bf: float | None, error: float | None) -> str | Cell:
    if log_bf is None:
        return ""
    return Cell(bayes_factor(log_bf, error), percent_error(error) if error else "")


def anova_models_grid(anova: Document) -> Grid:
    """Tabulate an ANOVA's models, the best first."""
    best = anova["models"][0]

    def against_best(row: Document) -> str:
        return bayes_factor(row["log_bf"] - best["log_bf"], math.hypot(row["error"], best["error"]))

    return grid_of(
        anova["models"],
        Field("Model", lambda row: terms_label(row["terms"]), numeric=False),
        Field("Against the null", lambda row: bayes_factor(row["log_bf"], row["error"])),
        Field("Error", lambda row: percent_error(row["error"])),
        Field("Against the first", lambda row: against_best(row) * (len(anova["models"]) > 1)),
        most=_MOST_ANOVA_MODELS,
    )


def inclusion_grid(anova: Document) -> Grid:
    """Tabulate the evidence for including each term."""
    return grid_of(
        anova["inclusion"].items(),
        Field("Term", lambda item: item[0], numeric=False),
        Field(
            "Inclusion Bayes factor", lambda item: bayes_factor(item[1]["log_bf"], item[1]["error"])
        ),
        Field("Error", lambda item: percent_error(item[1]["error"])),
    )


def classical_grid(anova: Document) -> Grid:
    """Tabulate the F tests."""
    return grid_of(
        [(row["term"], row) for row in anova["classical"]],
        Field("Term", lambda item: item[0], numeric=False),
        Field("Error stratum", lambda item: item[1]["stratum"] or "", numeric=False),
        Field("df", lambda item: f"{item[1]['df']:g}, {item[1]['df_error']:g}"),
        _decimals("F", "f", 2),
        _number("p", "p", numbers.p_value),
        _decimals("Partial η²", "partial_eta2", 3),
    )


def diagnostics_grid(model: Document) -> Grid:
    """Tabulate how a model was sampled, and how well it predicts."""
    checks, sampler, loo, waic = (model[key] for key in ("diagnostics", "sampler", "loo", "waic"))
    if model["approximate"]:
        facts = {"Pareto k of the approximation": fixed(sampler["pareto_k"], 2)}
    else:
        facts = {
            "Chains": f"{sampler['chains']}",
            "Draws in each chain": f"{sampler['draws']:,}",
            "Highest R-hat": fixed(checks["max_rhat"], 3),
            "Least bulk ESS": numbers.effective_size(checks["min_ess_bulk"]),
            "Least tail ESS": numbers.effective_size(checks["min_ess_tail"]),
            "Divergent transitions": f"{checks['divergences']:,}",
        }
    facts |= {
        "elpd by PSIS-LOO (SE)": f"{fixed(loo['elpd'], 1)} ({fixed(loo['se'], 1)})",
        "elpd by WAIC (SE)": f"{fixed(waic['elpd'], 1)} ({fixed(waic['se'], 1)})",
        "Effective number of parameters": fixed(loo["p"], 1),
        "Highest Pareto k of PSIS-LOO": fixed(loo["max_k"], 2),
    }
    if model.get("log_marginal") is not None:
        error = model["log_marginal_error"]
        marginal = numbers.rounded(model["log_marginal"], error)
        facts["Log marginal likelihood (error)"] = f"{marginal} ({significant(error, 1)})"
    return grid_of(
        facts.items(),
        Field("Check", lambda item: item[0], numeric=False),
        Field("Value", lambda item: item[1]),
    )
