"""Drafting an analysis file for some data, and making sure that it passes `check`."""

import re
import tomllib
from dataclasses import replace
from pathlib import Path, PurePath

from posterity.cli.guessing import guesses, names_a_group
from posterity.cli.starter import starter_text
from posterity.cli.wordings import in_order
from posterity.data.loading import survey
from posterity.errors import InputError
from posterity.gprior.checks import absent_slopes
from posterity.spec.analysis import Analysis
from posterity.spec.reading import validated
from posterity.spec.source import ENVIRONMENT_PREFIX, DataSpec
from posterity.steps.plan import Plan, read_plan
from posterity.storage.store import Store

_NAME_BYTES = 60


def analysis_name(data: DataSpec) -> str:
    """Name an analysis after its table or file."""
    source = data.sources[0].removeprefix(ENVIRONMENT_PREFIX)
    stem = data.table or PurePath(source.removesuffix(".gz")).stem
    words = re.sub(r"[^\w-]+", "_", stem)
    kept = words.encode()[:_NAME_BYTES].decode(errors="ignore")
    return kept.strip("_-") or "analysis"


def draft(name: str, data: DataSpec) -> str:
    """Return the fullest guessed analysis that the data support. Paths start from here."""
    frame, unclear = survey(data, Path(), names_a_group)
    for column in frame.columns:
        frame[column] = in_order(frame[column])
    for guess in guesses(frame):
        try:
            text = starter_text(name, data, guess, frame, unclear)
            plan = _checked(text)
            if slopes := _random_slopes(plan):
                text = starter_text(name, data, replace(guess, slopes=slopes), frame, unclear)
                _checked(text)
            return text
        except InputError as error:
            refusal = error
    raise refusal


def _checked(text: str) -> Plan:
    return read_plan(validated(Analysis, tomllib.loads(text)), Path(), Store())


def _random_slopes(plan: Plan) -> tuple[tuple[str, ...], ...]:
    """Return the random slopes that the ANOVA would otherwise advise."""
    return tuple(
        term.groups + term.variables
        for design in plan.anovas.values()
        for term in absent_slopes(design.cells, design.terms, design.random)
    )
