import copy
import traceback
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from posterity.errors import InputError
from posterity.spec.analysis import Analysis
from posterity.spec.models import EffectSpec
from posterity.spec.reading import validated
from posterity.spec.source import DataSpec

SMALL = {"name": "a", "data": {"source": "a.csv"}, "models": {"m": {"formula": "y ~ 1"}}}
WHOLE = validated(
    Analysis,
    SMALL
    | {
        "factors": {"g": {"levels": ["a", "b"], "contrasts": {"step": [0, 1]}}},
        "models": {
            "m": {"formula": "y ~ 1", "effects": {"e": {"type": "predictions", "at": {"x": 1}}}}
        },
        "anova": {"a": {"formula": "y ~ g"}},
        "schedule": {"cron": "* * * * *"},
    },
).model_dump(mode="json")
TEXTS = st.text("aé1 .:/@*\0", max_size=6)
SCALARS = st.booleans() | st.integers() | st.just(10**400) | st.floats() | TEXTS | st.dates()
VALUES = SCALARS | st.lists(SCALARS, max_size=3) | st.dictionaries(TEXTS, SCALARS, max_size=2)


def paths(table):
    for key, value in table.items():
        yield (key,)
        yield from ((key, *path) for path in (paths(value) if isinstance(value, dict) else ()))


@settings(max_examples=200)
@given(st.sampled_from(list(paths(WHOLE))), VALUES)
def test_any_value_is_refused_or_survives_json(path, value):
    mapping = table = copy.deepcopy(WHOLE)
    for key in path[:-1]:
        table = table[key]
    table[path[-1]] = value
    try:
        analysis = validated(Analysis, mapping)
    except InputError:
        return
    assert validated(Analysis, analysis.model_dump(mode="json")) == analysis


@pytest.mark.parametrize(
    "name",
    ["", "..", "../x", "a/b", "a\\b", "/a", "a@latest", "C:a", "-a", "a\n", "a\0", "a" * 101],
)
def test_a_name_cannot_leave_a_folder_or_confuse_a_reference(name):
    model = SMALL["models"]["m"]
    for change in (
        {"name": name},
        {"models": {name: model}},
        {"anova": {name: model}},
        {"models": {"m": model | {"hypotheses": {name: "x > 0"}}}},
        {"models": {"m": model | {"effects": {name: {"type": "predictions"}}}}},
    ):
        with pytest.raises(InputError, match="A name"):
            validated(Analysis, SMALL | change)


@pytest.mark.parametrize("name", ["Study 2.1", "étude-3", "e\u0301", "परीक्षा", "試験"])
def test_a_name_may_be_in_any_script(name):
    assert validated(Analysis, SMALL | {"name": name}).name == name


@pytest.mark.parametrize(
    "source",
    [
        "postgresql://ann:{}@db/study",
        "postgresql+psycopg://ann@corp:a/{}@db/study",
        "jdbc:postgresql://ann:{}@db/study",
        "postgresql://db/study?user=ann&password={}",
        "mssql:///?odbc_connect=UID%3Dann%3BPWD%3D{}",
        "host=db password={}",
        "s3://KEY:{}@bucket/a.csv",
        "env:postgresql://{}",
    ],
)
def test_a_password_is_refused_and_not_repeated(source):
    secret = "hunter2"
    for written in (source.format(secret), ["a.csv", source.format(secret)]):
        with pytest.raises(InputError, match="env:") as refusal:
            validated(DataSpec, {"source": written})
        assert secret not in "".join(traceback.format_exception(refusal.value))


@pytest.mark.parametrize(
    "source", ["postgresql://ann@db:5432/study", "s3://bucket/a@b.csv", "C:/tokens/pass.csv"]
)
def test_a_source_without_a_password_is_accepted(source):
    assert validated(DataSpec, {"source": source}).sources == (source,)


def test_python_values_stand_for_their_toml_forms():
    assert validated(DataSpec, {"source": [Path("a.csv")]}).sources == ("a.csv",)
    at = {"x": np.arange(2), "w": [np.float32(0.5)], "z": range(1)}
    effect = validated(EffectSpec, {"type": "predictions", "at": at})
    assert effect.at == {"x": (0, 1), "w": (0.5,), "z": (0,)}
