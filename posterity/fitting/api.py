"""Fitting one model from Python."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from posterity.data.loading import as_table
from posterity.errors import InputError, suggestion
from posterity.fitting.evidence import check_evidence
from posterity.fitting.fit import Fit
from posterity.fitting.sampling import sample_posterior
from posterity.fitting.validation import check_questions
from posterity.model.building import build_model
from posterity.model.plan import needs_of
from posterity.spec.analysis import Analysis
from posterity.spec.models import ModelSpec
from posterity.spec.reading import validated
from posterity.spec.settings import DEFAULT_SEED
from posterity.spec.source import DataSpec

_MODEL_KEYS = frozenset(ModelSpec.model_fields)
_DATA_KEYS = frozenset(DataSpec.model_fields) - {"source"}
_SETTINGS = ("factors", "sampling", "summary", "seed", "bayes_factors")


def fit(
    formula: str | Sequence[str],
    table: Any,
    *,
    factors: Mapping[str, Mapping[str, Any]] | None = None,
    sampling: Mapping[str, int] | None = None,
    summary: Mapping[str, Any] | None = None,
    seed: int = DEFAULT_SEED,
    bayes_factors: bool = False,
    **keys: Any,
) -> Fit:
    """Fit a model to `table`: a DataFrame, anything that exports Arrow, or a path.

    The keywords are the analysis file's keys. `keys` takes those of a model, such as `family`,
    `priors` and `contrasts`, and those of `[data]`, such as `counts`, `missing` and `query`.
    A fit that fails its diagnostics is returned with a warning.
    """
    model_keys, data_keys = _sorted_keys(keys)
    spec = validated(ModelSpec, {"formula": formula, **model_keys})
    given: dict[str, Any] = {
        "factors": factors or {},
        "sampling": sampling or {},
        "summary": summary or {},
    }
    given |= {"name": "fit", "data": {"source": "table"}, "models": {"fit": spec}}
    settings = validated(Analysis, {**given, "seed": seed, "bayes_factors": bayes_factors})
    typed = as_table(table, settings.factors, needs_of(spec), **data_keys)
    model = build_model(spec, typed, settings.factors)
    check_questions(model)
    if settings.bayes_factors:
        check_evidence(model)

    posterior = sample_posterior(model, settings.sampling, settings.seed)
    if problems := posterior.diagnostics.problems:
        warnings.warn(f"The fit failed its diagnostics. {' '.join(problems)}", stacklevel=2)
    own_rows = isinstance(table, pd.DataFrame) and "query" not in data_keys
    return Fit(
        model,
        posterior,
        settings.sampling,
        settings.summary,
        settings.seed,
        settings.bayes_factors,
        row_labels=table.index if own_rows else None,
    )


def _sorted_keys(keys: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Split keywords into the model's and the data's. One that is None takes its default."""
    known = sorted({*_MODEL_KEYS, *_DATA_KEYS, *_SETTINGS})
    for key in keys:
        if key not in known:
            raise InputError(f"`fit` has no keyword `{key}`. {suggestion(key, known)}")
    given = {key: value for key, value in keys.items() if value is not None}
    model_keys = {key: value for key, value in given.items() if key in _MODEL_KEYS}
    return model_keys, {key: value for key, value in given.items() if key in _DATA_KEYS}
