"""A run's results as MLflow runs: flat settings, metrics and tags, under keys that MLflow takes."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from posterity.storage.encoding import Document

# MLflow's pages list every key of an experiment, and thousands make them useless.
_MOST_ESTIMATES = 250
_LABEL_LENGTH = 180
_VALUE_LENGTH = 6000
_MEASURES = ("mean", "sd", "lower", "upper", "prob", "bf10", "log_bf")


@dataclass(frozen=True)
class Entry:
    """One MLflow run."""

    name: str
    failed: bool
    params: dict[str, str] = field(default_factory=dict)
    metrics: dict[str, float] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    _labels: dict[str, str] = field(default_factory=dict, repr=False)

    def add(self, prefix: str, values: Document | None, as_params: bool = False) -> None:
        """Add numbers as metrics, or settings as parameters, under `prefix`."""
        for name, value in (values or {}).items():
            if as_params and value not in (None, {}, []):
                self.params[self._labelled(prefix, name)] = _text(value)
            elif not as_params and isinstance(value, int | float):
                self.metrics[f"{prefix}{name}"] = float(value)

    def add_estimates(self, prefix: str, rows: dict[str, Document]) -> None:
        for label in _kept(rows):
            measures = {measure: rows[label].get(measure) for measure in _MEASURES}
            self.add(f"{self._labelled(prefix, label)}/", measures)

    def _labelled(self, prefix: str, label: str) -> str:
        """Return a key for a label. Where they differ, a tag keeps the label as it was written."""
        key = prefix + _spelt_out(label)
        while self._labels.setdefault(key, label) != label:
            key += "_"
        if key != prefix + label:
            self.tags[f"label/{key}"] = _text(label)
        return key


def parent_entry(document: Document) -> Entry:
    run, provenance = document["run"], document["provenance"]
    entry = Entry(run["id"], run["status"] == "failed")
    settings = {key: document["analysis"][key] for key in ("seed", "bayes_factors")}
    inputs = {key: provenance[key] for key in ("source", "snapshot", "specification")}
    entry.add("", settings | inputs, as_params=True)
    entry.add("version/", provenance["versions"], as_params=True)
    entry.add("", {"rows": provenance["rows"], "seconds": provenance["seconds"]})
    entry.tags.update({"posterity.status": run["status"], "posterity.report": run["report"]})
    verdicts = (comparison.get("verdict", "") for comparison in document["comparisons"].values())
    entry.tags["posterity.verdict"] = _text(" ".join(verdicts))
    return entry


def child_entries(document: Document) -> Iterator[Entry]:
    analysis = document["analysis"]
    for section, kind in (("models", "model"), ("anova", "anova")):
        for name, results in document[section].items():
            entry = Entry(name, "error" in results, tags={"posterity.kind": kind})
            spec = {**analysis[section][name], "seed": analysis["seed"]}
            entry.add("", spec, as_params=True)
            if entry.failed:
                entry.tags["posterity.error"] = _text(results["error"])
            elif kind == "model":
                _add_model(entry, results, document["comparisons"])
            else:
                _add_anova(entry, results)
            yield entry


def _add_model(entry: Entry, results: Document, comparisons: Document) -> None:
    _add_posterior(entry, results)
    sampler = results["sampler"]
    entry.add("", {key: sampler[key] for key in ("chains", "warmup", "draws")}, as_params=True)
    priors = {prior["label"]: prior["prior"] for prior in results["priors"]}
    entry.add("prior/", {label: priors[label] for label in _kept(priors)}, as_params=True)
    entry.add("", {"seconds": sampler["seconds"], "log_marginal": results.get("log_marginal")})
    entry.add("loo_", results["loo"])
    entry.add("waic_", results["waic"])
    entry.add_estimates("hypothesis/", results["hypotheses"])
    for comparison in comparisons.values():
        ranked = comparison.get("models", {}).get(entry.name, {})
        entry.add("", {key: ranked.get(key) for key in ("elpd_diff", "se_diff", "weight")})


def _add_anova(entry: Entry, results: Document) -> None:
    _add_posterior(entry, results)
    entry.add_estimates("model/", {" + ".join(row["terms"]): row for row in results["models"]})
    entry.add_estimates("inclusion/", results["inclusion"])


def _add_posterior(entry: Entry, results: Document) -> None:
    entry.add("", {"n": results["n"], **results["diagnostics"]})
    entry.add_estimates("estimate/", results["parameters"])
    entry.tags["posterity.cached"] = _text(results["cached"])


def _kept(labels: Iterable[str]) -> list[str]:
    """Return the labels that there is room for. Thresholds come last, as there may be 1,000."""
    return sorted(labels, key=lambda label: "Intercept[" in label)[:_MOST_ESTIMATES]


def _spelt_out(label: str) -> str:
    """Return `b_x.2` for `b_x[2]`, and `b_x-less-than-sign-5` for `b_x<5`."""

    def name(sign: re.Match[str]) -> str:
        words = unicodedata.name(sign[0], f"u{ord(sign[0]):x}")
        return f"-{words.lower().replace(' ', '-')}-"

    indexed = re.sub(r"\[([^][]+)\]", r".\1", label)
    # MLflow reads keys as paths, so a leading dot is spelt out too.
    return re.sub(r"[^\w.\- :]|^\.", name, indexed)[:_LABEL_LENGTH]


def _text(value: object) -> str:
    if isinstance(value, list):
        return "; ".join(map(_text, value))[:_VALUE_LENGTH]
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text[:_VALUE_LENGTH]
