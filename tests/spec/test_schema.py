import json
import tomllib
from importlib.resources import files

import pytest
from jsonschema import Draft202012Validator

from posterity.spec.schema import SCHEMA_FILE, schema_text

SCHEMA = json.loads(SCHEMA_FILE.read_text(encoding="utf-8"))
EXAMPLES = [file for file in files("posterity.examples").iterdir() if file.name.endswith(".toml")]


def test_the_committed_schema_is_that_of_the_models():
    assert json.loads(schema_text()) == SCHEMA, "Run: python -m posterity.spec.schema"
    Draft202012Validator.check_schema(SCHEMA)


def test_every_key_is_described():
    for table in [SCHEMA, *SCHEMA["$defs"].values()]:
        assert [
            key for key, about in table["properties"].items() if "description" not in about
        ] == []


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda file: file.name)
def test_an_editor_accepts_an_example_and_marks_a_misspelt_key(example):
    analysis = tomllib.loads(example.read_text(encoding="utf-8"))
    validator = Draft202012Validator(SCHEMA)
    validator.validate(analysis)
    analysis["data"]["mising"] = []
    assert not validator.is_valid(analysis)
