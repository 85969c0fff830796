"""What a query says, read from DuckDB's own parse of it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import duckdb

from posterity.data.confined import SETTINGS
from posterity.errors import InputError
from posterity.limits import EXPRESSION_LENGTH

_TABLE_FUNCTIONS = {"generate_series", "range", "unnest"}
# How the names of functions over text begin. `~~` is `like`.
_TEXT_FUNCTIONS = (
    *("concat", "contains", "ends_with", "hex", "lcase", "left", "len", "lower", "ltrim", "md5"),
    *("nullif", "regexp_", "replace", "right", "rtrim", "split", "starts_with", "str", "substr"),
    *("translate", "trim", "try_strptime", "ucase", "upper", "||", "~~", "!~~"),
)


@dataclass(frozen=True)
class Statement:
    """The columns that a select names, in lower case, since DuckDB ignores their case."""

    mentioned: frozenset[str]
    as_text: frozenset[str]
    """Those that it casts or gives to a text function, and so knows to be text."""


def parse_select(query: str) -> Statement:
    """Refuse all but one select that reads nothing besides tables and sequences of numbers."""
    EXPRESSION_LENGTH.check(len(query), "It")
    try:
        with duckdb.connect(config=SETTINGS) as connection:
            kinds = [statement.type for statement in connection.extract_statements(query)]
            [(text,)] = connection.execute("select json_serialize_sql(?)", [query]).fetchall()
        tree = json.loads(text)
    except duckdb.Error as error:
        raise InputError(str(error)) from None
    except RecursionError:
        raise InputError("It is nested too deeply. Simplify it.") from None
    if kinds != [duckdb.StatementType.SELECT] or tree["error"]:
        raise InputError("It should be exactly one `select` over the table `source`.")
    nodes = list(_nodes(tree))
    _refuse_outside_reach(nodes)
    _refuse_unseeded_samples(nodes)
    as_text = [operand for node in nodes for operand in _text_operands(node)]
    return Statement(_columns(nodes), _columns(as_text))


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    pending = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            yield item
            pending.extend(item.values())
        elif isinstance(item, list):
            pending.extend(item)


def _refuse_outside_reach(nodes: list[dict[str, Any]]) -> None:
    """Refuse by name what the connection's settings forbid anyway, and DuckDB's own catalogue."""
    own = {entry["key"].lower() for n in nodes if "cte_map" in n for entry in n["cte_map"]["map"]}
    for node in nodes:
        if node.get("type") == "TABLE_FUNCTION":
            name, allowed = node["function"].get("function_name", ""), _TABLE_FUNCTIONS
        elif node.get("type") == "BASE_TABLE":
            name, allowed = node["table_name"], {"source", *own}
        else:
            continue
        if name.lower() not in allowed:
            raise InputError(f"It may read only the table `source`, and not `{name}`.")


def _refuse_unseeded_samples(nodes: list[dict[str, Any]]) -> None:
    if any(node["sample"].get("seed", -1) < 0 for node in nodes if node.get("sample")):
        raise InputError(
            "A sample without a seed differs on every run. Give it one, as in "
            "`using sample 10% (bernoulli, 1)`."
        )


def _text_operands(node: dict[str, Any]) -> list[dict[str, Any]]:
    if node.get("class") == "CAST":
        return [node["child"]]
    if node.get("function_name", "").startswith(_TEXT_FUNCTIONS):
        return [argument["expression"] for argument in node.get("arguments", ())]
    return []


def _columns(nodes: list[dict[str, Any]]) -> frozenset[str]:
    return frozenset(
        node["column_names"][-1].lower() for node in nodes if node.get("class") == "COLUMN_REF"
    )
