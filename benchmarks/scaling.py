"""How time and memory grow with the rows, and what each question costs."""

import tempfile
import time
from pathlib import Path

import duckdb

import posterity
from benchmarks.processes import POSTERITY, run, seconds, typical
from benchmarks.studies import write_analysis
from benchmarks.tables import number, table, targets
from benchmarks.workloads import covariates, public, trial
from posterity.report.figures import model_figures


def measure() -> str:
    with tempfile.TemporaryDirectory() as name:
        return targets([_collapsing(Path(name)), *_continuous(Path(name))])


def measure_questions() -> str:
    """Time each question once, on a new fit, in a process that has already asked them all."""
    contraception = public("mlmRev", "Contraception", uses=lambda d: (d.use == "Y") * 1)()
    priors = {"b": "normal(0, 1)"}
    cases = {
        "Ordinal, 2,000 rows of factors": (
            "y ~ arm + site",
            trial(2_000),
            "cumulative",
            "arm",
            "armtreated",
        ),
        "Multilevel Bernoulli, 1,934 rows": (
            "uses ~ age + urban + (1 | district)",
            contraception,
            "bernoulli",
            "urban",
            "age",
        ),
        "Gaussian, 10,000 distinct rows": (
            "y ~ a + b + c",
            covariates(10_000),
            "gaussian",
            "a",
            "c",
        ),
    }
    columns = [_questions(*case, priors) for case in (next(iter(cases.values())), *cases.values())][
        1:
    ]
    return table(
        ["Seconds", *cases], ([step, *(column[step] for column in columns)] for step in columns[0])
    )


def _questions(formula, frame, family, variable, coefficient, priors) -> dict[str, float]:
    start = time.perf_counter()
    fit = posterity.fit(formula, frame, family=family, priors=priors)
    steps = {
        "`summary()`": fit.summary,
        "`comparisons()`": lambda: fit.comparisons(variable),
        "An inequality": lambda: fit.hypothesis(f"{coefficient} > 0"),
        "An equality, with its Bayes factor": lambda: fit.hypothesis(f"{coefficient} = 0"),
        "`loo()` and `waic()`": fit.loo,
        "`sensitivity()`, after LOO": fit.sensitivity,
        "`log_marginal()`, after the equality": fit.log_marginal,
        "The report's figures": lambda: model_figures(fit, fit.results()),
    }
    return {"`fit()`": time.perf_counter() - start} | {
        step: seconds(ask) for step, ask in steps.items()
    }


def _collapsing(folder: Path) -> tuple[str, str, str, bool]:
    def fit_and_loo(rows: int) -> float:
        trial(rows).drop(columns="age").to_csv(folder / "trial.csv", index=False)
        return typical(
            lambda: posterity.fit("y ~ arm + site", folder / "trial.csv", family="cumulative").loo()
        )

    small, large = fit_and_loo(2_000), fit_and_loo(1_000_000)
    reading = typical(lambda: duckdb.read_csv(folder / "trial.csv", sample_size=-1).df())
    allowed = 2 * small + reading
    target = (
        f"{number(allowed)} s: twice 2,000 rows, plus {number(reading)} s for DuckDB to read it"
    )
    return (
        "An ordinal trial of 1,000,000 rows, from CSV to LOO",
        f"{number(large)} s",
        target,
        large <= allowed,
    )


def _continuous(folder: Path):
    for formula, family in (("y ~ a + b + c", "gaussian"), ("hit ~ a + b + c", "bernoulli")):
        models = {"m": {"formula": formula, "family": family}}
        _, small, large = (
            run([POSTERITY, "run", write_analysis(folder, models, covariates(rows))], folder)
            for rows in (100, 10_000, 100_000)
        )
        found = " and ".join(
            f"{number(done.seconds)} s in {done.megabytes:,.0f} MB" for done in (small, large)
        )
        met = large.seconds <= 10 * small.seconds and large.megabytes < 2_000
        yield (
            f"`run`, {family}, 10,000 and 100,000 distinct rows",
            found,
            "linear; under 2,000 MB",
            met,
        )
