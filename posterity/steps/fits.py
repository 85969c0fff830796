"""Fits and ANOVAs as the parts of an artifact, and back again."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING

import pandas as pd

from posterity.fitting.evidence import Estimate
from posterity.model.model import Model
from posterity.spec.settings import SamplingSpec
from posterity.steps.plan import Plan, stored_fit_key
from posterity.storage.encoding import Document, from_parquet, to_json, to_parquet
from posterity.storage.leases import claimed
from posterity.storage.store import DamagedError, Store
from posterity.storage.views import DRAWS

if TYPE_CHECKING:
    from posterity.fitting.anova import Anova
    from posterity.fitting.fit import Fit
    from posterity.fitting.record import Posterior

RECORD = "record.json"


def draws_parts(draws: pd.DataFrame, record: Document) -> dict[str, bytes]:
    return {DRAWS: to_parquet(draws), RECORD: to_json(record)}


def read_record(store: Store, key: str) -> Document:
    record: Document = json.loads(store.part(store.manifest(key), RECORD))
    return record


def read_posterior(store: Store, key: str) -> "Posterior":
    from posterity.fitting.record import Posterior

    return Posterior.from_parts(*_read_draws(store, key))


def read_fit(
    plan: Plan, name: str, fit: str, marginal: str | None = None, among: tuple[str, ...] = ()
) -> "Fit":
    """Return a model as a user holds it, from the keys of its fit and its marginal likelihood."""
    from posterity.fitting.fit import Fit

    analysis = plan.analysis
    return Fit(
        plan.model(name, among),
        read_posterior(plan.store, fit),
        analysis.sampling,
        analysis.summary,
        analysis.seed,
        analysis.bayes_factors,
        marginal=Estimate(**read_record(plan.store, marginal)) if marginal else None,
    )


def refit(
    store: Store, tell: Callable[[str], None], model: Model, sampling: SamplingSpec, seed: int
) -> "Posterior":
    """Fit a model less one observation. No run refers to the result, so `gc` takes it later."""
    from posterity.fitting.sampling import sample_posterior

    key = stored_fit_key(model, sampling, seed)
    try:
        return read_posterior(store, key)
    except DamagedError:
        tell("refitting without influential observations")
    posterior = sample_posterior(model, sampling, seed)
    with claimed(store, shared=[key]):
        store.put(key, draws_parts(*posterior.to_parts()))
    return posterior


def read_anova(plan: Plan, name: str, key: str) -> "Anova":
    from posterity.fitting.anova import Anova

    summary, seed = plan.analysis.summary, plan.analysis.seed
    return Anova.from_parts(plan.anova(name), summary, seed, *_read_draws(plan.store, key))


def _read_draws(store: Store, key: str) -> tuple[pd.DataFrame, Document]:
    parts = store.get(key)
    return from_parquet(parts[DRAWS]), json.loads(parts[RECORD])
