"""The configuration's JSON schema and its page agree with the code that reads it."""

import json
import re
import tomllib
from dataclasses import fields

import pytest
from jsonschema import Draft7Validator

from promptlint.analysis.knowledge.rows import Sink, Source
from promptlint.config import loading as configuration
from promptlint.config import model_rows, traffic_rows
from promptlint.config.catalog import RULES
from promptlint.config.selection import expand
from promptlint.usage import shapes
from tests.cli.projects import CHECKOUT

SCHEMA = json.loads((CHECKOUT / "promptlint.schema.json").read_text())
PAGE = (CHECKOUT / "docs/configuration.md").read_text(encoding="utf-8")


def test_every_key_is_in_the_schema_and_on_the_page():
    Draft7Validator.check_schema(SCHEMA)
    assert set(SCHEMA["properties"]) == set(configuration.KEYS)
    assert [key for key in configuration.KEYS if f"`{key}`" not in PAGE] == []


@pytest.mark.parametrize(
    "row, keys",
    [
        ("model", model_rows.KEYS),
        ("traffic", traffic_rows.KEYS),
        ("usage-shape", shapes.KEYS),
        ("sink", [field.name.replace("_", "-") for field in fields(Sink)]),
        ("source", [field.name.replace("_", "-") for field in fields(Source)]),
    ],
)
def test_rows_have_the_keys_that_are_read(row, keys):
    assert set(SCHEMA["definitions"][row]["properties"]) == set(keys)


def test_every_rule_can_be_named():
    selectors = SCHEMA["definitions"]["rule"]["enum"]
    assert {code for selector in selectors for code in expand(selector)} <= set(selectors)
    assert {rule.name for rule in RULES.values()} <= set(selectors)


@pytest.mark.parametrize("example", re.findall(r"```toml\n(.*?)```", PAGE, re.S))
def test_the_pages_examples_are_valid(write, example):
    document = tomllib.loads(example)
    Draft7Validator(SCHEMA).validate(document.get("tool", {}).get("promptlint", document))
    root = write({"promptlint.toml": example})
    assert configuration.load_settings([root]) != configuration.load_settings([write({"promptlint.toml": ""})])


@pytest.mark.parametrize("table", [{"flor": 1}, {"floor": 0}, {"ignore": ["E501"]}, {"models": [{"floor": 1}]}])
def test_the_schema_rejects_mistakes(table):
    assert not Draft7Validator(SCHEMA).is_valid(table)
