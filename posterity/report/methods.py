"""A methods paragraph for a paper, which describes and cites only what the run did."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from posterity.plots.notation import interval_name
from posterity.posterior.documents import Document
from posterity.report.data_grids import coding_name, codings_of
from posterity.report.numbers import effective_size, fixed
from posterity.report.prose import code, counted, names, series
from posterity.report.sections import succeeded

Parts = Mapping[str, Document]
_MOST_MODELS_DESCRIBED = 6

_REFERENCES = {
    "Bürkner & Charpentier, 2020": "Bürkner, P.-C., & Charpentier, E. (2020). Modelling monotonic "
    "effects of ordinal predictors in Bayesian regression models. British Journal of Mathematical "
    "and Statistical Psychology, 73(3), 420-451.",
    "Carpenter et al., 2017": "Carpenter, B., Gelman, A., Hoffman, M. D., Lee, D., Goodrich, B., "
    "Betancourt, M., Brubaker, M., Guo, J., Li, P., & Riddell, A. (2017). Stan: A probabilistic "
    "programming language. Journal of Statistical Software, 76(1), 1-32.",
    "Hoffman & Gelman, 2014": "Hoffman, M. D., & Gelman, A. (2014). The No-U-Turn sampler: "
    "Adaptively setting path lengths in Hamiltonian Monte Carlo. Journal of Machine Learning "
    "Research, 15, 1593-1623.",
    "Kallioinen et al., 2024": "Kallioinen, N., Paananen, T., Bürkner, P.-C., & Vehtari, A. "
    "(2024). Detecting and diagnosing prior and likelihood sensitivity with power-scaling. "
    "Statistics and Computing, 34, 57.",
    "Meng & Wong, 1996": "Meng, X.-L., & Wong, W. H. (1996). Simulating ratios of normalizing "
    "constants via a simple identity: A theoretical exploration. Statistica Sinica, 6(4), 831-860.",
    "Rouder et al., 2012": "Rouder, J. N., Morey, R. D., Speckman, P. L., & Province, J. M. "
    "(2012). Default Bayes factors for ANOVA designs. Journal of Mathematical Psychology, 56(5), "
    "356-374.",
    "Schad et al., 2020": "Schad, D. J., Vasishth, S., Hohenstein, S., & Kliegl, R. (2020). How to "
    "capitalize on a priori contrasts in linear (mixed) models: A tutorial. Journal of Memory and "
    "Language, 110, 104038.",
    "Vehtari et al., 2017": "Vehtari, A., Gelman, A., & Gabry, J. (2017). Practical Bayesian model "
    "evaluation using leave-one-out cross-validation and WAIC. Statistics and Computing, 27(5), "
    "1413-1432.",
    "Vehtari et al., 2021": "Vehtari, A., Gelman, A., Simpson, D., Carpenter, B., & Bürkner, P.-C. "
    "(2021). Rank-normalization, folding, and localization: An improved R-hat for assessing "
    "convergence of MCMC. Bayesian Analysis, 16(2), 667-718.",
    "Wagenmakers et al., 2010": "Wagenmakers, E.-J., Lodewyckx, T., Kuriyal, H., & Grasman, R. "
    "(2010). Bayesian hypothesis testing for psychologists: A tutorial on the Savage-Dickey "
    "method. Cognitive Psychology, 60(3), 158-189.",
    "Yao et al., 2018": "Yao, Y., Vehtari, A., Simpson, D., & Gelman, A. (2018). Using stacking to "
    "average Bayesian predictive distributions. Bayesian Analysis, 13(3), 917-1007.",
}


@dataclass(frozen=True)
class Methods:
    """The paragraph, and the references that it cites."""

    text: str
    references: tuple[str, ...]


def methods(document: Document) -> Methods:
    """Describe the run's models, sampling, summaries and comparisons."""
    models, versions = succeeded(document, "models"), document["provenance"]["versions"]
    summary = document["analysis"]["summary"]
    interval = interval_name(summary["interval"], summary["probability"])
    tails = "" if summary["interval"] == "hdi" else "equal-tailed "
    text = " ".join(
        [
            f"We analysed the data with Posterity {versions['posterity']} "
            f"on Python {versions['python']}, with the seed {document['analysis']['seed']}.",
            *_models(models, document["analysis"]["models"]),
            *_sampling(models, versions["cmdstan"]),
            f"We report posterior means with {tails}{interval}s.",
            *_evidence(models, succeeded(document, "comparisons")),
            *map(_anova, succeeded(document, "anova").values()),
        ]
    )
    return Methods(text, tuple(entry for key, entry in _REFERENCES.items() if key in text))


def _models(models: Parts, specs: Parts) -> Iterator[str]:
    if not models:
        return
    fitted = f"We fitted {counted(len(models), 'Bayesian regression model')}"
    if len(models) > _MOST_MODELS_DESCRIBED:
        yield f"{fitted}; the report lists their formulas and priors."
    else:
        yield f"{fitted}."
        yield from (_model(name, model, specs[name]["priors"]) for name, model in models.items())
    codings = [coding for model in models.values() for coding in codings_of(model).values()]
    if any(coding["kind"] == "comparisons" for coding in codings):
        yield "Planned comparisons were inverted into contrasts (Schad et al., 2020)."
    if any(p["kind"] == "bsp" for model in models.values() for p in model["parameters"].values()):
        yield "Terms in `mo()` are monotonic effects (Bürkner & Charpentier, 2020)."
    yield "We checked sensitivity to the priors by power-scaling (Kallioinen et al., 2024)."


def _model(name: str, model: Document, priors: Mapping[str, str]) -> str:
    pairs = zip(model["formula"], model["family"], strict=True)
    parts = [f"{code(formula)} ({family})" for formula, family in pairs]
    parts += [code(f"{extra} {model[extra]}") for extra in ("sigma", "disc") if model[extra]]
    details = [f"{coding_name(c)} for {code(factor)}" for factor, c in codings_of(model).items()]
    details += [f"the prior {prior} on {code(key)}" for key, prior in priors.items()]
    if not all(prior["stated"] for prior in model["priors"]):
        details.append("otherwise default priors" if priors else "default priors")
    observations = counted(model["n"], "observation")
    return f"Model {code(name)} was {series(parts)}, on {observations}, with {series(details)}."


def _sampling(models: Parts, cmdstan: str) -> Iterator[str]:
    sampled = [model for model in models.values() if not model["approximate"]]
    stan = f"CmdStan {cmdstan} (Carpenter et al., 2017)"
    if sampled:
        chains, draws = (_span([m["sampler"][key] for m in sampled]) for key in ("chains", "draws"))
        checks = [model["diagnostics"] for model in sampled]
        rhat = max((check["max_rhat"] for check in checks if check["max_rhat"]), default=None)
        ess = min(check["min_ess_bulk"] or 0 for check in checks)
        yield (
            f"We sampled with the No-U-Turn sampler (Hoffman & Gelman, 2014) in {stan}, keeping "
            f"{draws} draws after warm-up from each of {chains} chains. The highest "
            f"rank-normalised R-hat was {fixed(rhat, 3)}, the least bulk effective sample size was "
            f"{effective_size(ess)} (Vehtari et al., 2021), and "
            f"{counted(sum(check['divergences'] for check in checks), 'transition')} diverged."
        )
    if approximate := [name for name, model in models.items() if model["approximate"]]:
        yield f"The posterior of {names(approximate)} is a Laplace approximation, made in {stan}."
    if failed := [name for name, model in models.items() if not model["diagnostics"]["ok"]]:
        yield f"The diagnostics failed for {names(failed)}, whose estimates are unreliable."


def _span(counts: list[int]) -> str:
    return " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))


def _evidence(models: Parts, comparisons: Parts) -> Iterator[str]:
    if comparisons:
        yield (
            "We compared models by leave-one-out cross-validation with Pareto-smoothed importance "
            "sampling (Vehtari et al., 2017) and by stacking weights (Yao et al., 2018), and "
            "called a difference in elpd conclusive only if it exceeded both 4 and twice its "
            "standard error."
        )
        yield from dict.fromkeys(note for found in comparisons.values() for note in found["notes"])
    if any(model.get("log_marginal") is not None for model in models.values()):
        yield "Marginal likelihoods come from bridge sampling (Meng & Wong, 1996)."
    if any("log_bf10" in h for model in models.values() for h in model["hypotheses"].values()):
        yield "Bayes factors for equalities are Savage-Dickey ratios (Wagenmakers et al., 2010)."


def _anova(anova: Document) -> str:
    scales = anova["scales"]
    return (
        f"For the ANOVA {code(anova['formula'])} on {counted(anova['n'], 'observation')}, we "
        f"computed default Bayes factors (Rouder et al., 2012) by {anova['method']}, with prior "
        f"scales of {scales['fixed']:.3g} for fixed effects, {scales['random']:.3g} for random "
        f"effects and {scales['continuous']:.3g} for covariates."
    )
