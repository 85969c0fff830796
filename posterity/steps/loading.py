"""`posterity.load`: a stored run's models and ANOVAs, as if they had just been fitted."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from os import PathLike
from typing import TYPE_CHECKING, Generic, TypeVar

import pandas as pd

from posterity.errors import InputError, PosterityError, suggestion
from posterity.fitting.display import Printable
from posterity.report.sections import SLOPE_KINDS
from posterity.spec.analysis import Analysis
from posterity.spec.reading import validated
from posterity.steps.fits import read_anova, read_fit
from posterity.steps.inputs import load_snapshot
from posterity.steps.plan import Plan
from posterity.storage.encoding import Document
from posterity.storage.registry import find_run
from posterity.storage.store import Store

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from posterity.fitting.anova import Anova
    from posterity.fitting.fit import Fit

_T = TypeVar("_T")


class UnknownName(InputError, KeyError):
    """A name that a run does not have."""

    def __str__(self) -> str:
        return str(self.args[0])  # A KeyError would quote it.


class Stored(Mapping[str, _T], Generic[_T]):
    """A run's models or ANOVAs by name. Each is read from the store when first asked for."""

    def __init__(self, results: Mapping[str, Document], read: Callable[[str], _T]) -> None:
        self._results, self._read = results, cache(read)

    def __getitem__(self, name: str) -> _T:
        if name not in self._results:
            raise UnknownName(f"The run has no `{name}`. {suggestion(name, self._results)}")
        if error := self._results[name].get("error"):
            raise PosterityError(f"`{name}` failed in this run: {error}")
        return self._read(name)

    def __contains__(self, name: object) -> bool:
        return name in list(self)

    def __iter__(self) -> Iterator[str]:
        return (name for name, results in self._results.items() if "error" not in results)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"Stored({list(self)})"


class Results(Printable):
    """A stored run. `document` is what `posterity run --json` prints."""

    def __init__(self, store: Store, document: Document) -> None:
        self.document = document
        self.id: str = document["run"]["id"]
        self.report: str = document["run"]["report"]
        self.comparisons: Document = document["comparisons"]
        self.models: Stored[Fit] = Stored(document["models"], self._fit)
        self.anova: Stored[Anova] = Stored(document["anova"], self._anova)
        self._store = store

    @cached_property
    def plan(self) -> Plan:
        """The specification and the data, as they were when the run was made."""
        table = load_snapshot(self._store, self.document["provenance"]["snapshot"])
        return Plan(self._store, validated(Analysis, self.document["analysis"]), table)

    def plot(self) -> "Figure":
        """Plot the intervals of every model's coefficients, or else of every ANOVA's effects."""
        from posterity.fitting.result_figures import plot_table

        sections = self.document["models"] or self.document["anova"]
        rows = {
            f"{name}: {parameter}": row
            for name, results in sections.items()
            for parameter, row in results.get("parameters", {}).items()
            if row.get("kind", "b") in ("Intercept", *SLOPE_KINDS)
        }
        return plot_table(pd.DataFrame.from_dict(rows, orient="index"))

    # The keys are the recorded ones. Those that this version would compute may differ.
    def _fit(self, name: str) -> "Fit":
        keys = self.document["provenance"]
        return read_fit(self.plan, name, keys["fits"][name], keys["marginals"].get(name))

    def _anova(self, name: str) -> "Anova":
        return read_anova(self.plan, name, self.document["provenance"]["anova"][name])

    def _blocks(self) -> list[str | pd.DataFrame]:
        run, document = self.document["run"], self.document
        rows = {
            name: {"formula": _formula(spec), "state": _state(document[section][name])}
            for section in ("models", "anova")
            for name, spec in document["analysis"][section].items()
        }
        return [
            f"Run {self.id} of {run['name']}, made {run['created']}",
            pd.DataFrame.from_dict(rows, orient="index"),
            *(found.get("verdict") or found["error"] for found in self.comparisons.values()),
            f"Report: {self.report}",
        ]


def load(run: str, *, store: str | PathLike[str] | None = None) -> Results:
    """Load a run by its id, a prefix of that, `NAME@latest`, `NAME@3` or `NAME@ALIAS`."""
    found = find_run(Store(store), run)
    return Results(found.store, found.document())


def _formula(spec: Document) -> str:
    return spec["formula"] if isinstance(spec["formula"], str) else "; ".join(spec["formula"])


def _state(results: Document) -> str:
    if "error" in results:
        return "failed"
    return "ok" if results["diagnostics"]["ok"] else "failed its diagnostics"
