"""The rows that each run adds to the SQL views. They are lines of JSON, which join up quickly."""

from collections.abc import Iterator

from posterity.storage.encoding import Document, to_json

DRAWS = "draws.parquet"

_OWNER = {"run": "VARCHAR", "analysis": "VARCHAR", "model": "VARCHAR"}
_SUMMARY = dict.fromkeys(
    ("mean", "sd", "lower", "upper", "median", "map", "pd", "rope", "mcse"), "DOUBLE"
)
COLUMNS = {
    "parameters": {
        **_OWNER,
        **dict.fromkeys(("parameter", "kind", "meaning"), "VARCHAR"),
        **_SUMMARY,
        **dict.fromkeys(("ess_bulk", "ess_tail", "rhat"), "DOUBLE"),
    },
    "hypotheses": {
        **_OWNER,
        **dict.fromkeys(("hypothesis", "text"), "VARCHAR"),
        **_SUMMARY,
        **dict.fromkeys(("prob", "evidence_ratio", "bf10"), "DOUBLE"),
    },
    "effects": {
        **_OWNER,
        "effect": "VARCHAR",
        "grid": "JSON",
        **dict.fromkeys(("category", "contrast"), "VARCHAR"),
        **_SUMMARY,
    },
    "comparisons": {
        **_OWNER,
        "response": "VARCHAR",
        "best": "BOOLEAN",
        "verdict": "VARCHAR",
        **dict.fromkeys(("elpd", "se", "elpd_diff", "se_diff", "weight", "log_bf"), "DOUBLE"),
    },
}


def part_name(view: str) -> str:
    return f"views/{view}.jsonl"


def view_parts(document: Document) -> dict[str, bytes]:
    """Return a run's rows for each view, as parts of its artifact."""
    owner = {"run": document["run"]["id"], "analysis": document["run"]["name"]}
    lines: dict[str, list[bytes]] = {view: [] for view in COLUMNS}
    for view, row in _rows(document):
        kept = {column: row[column] for column in COLUMNS[view] if row.get(column) is not None}
        lines[view].append(to_json(owner | kept) + b"\n")
    return {part_name(view): b"".join(rows) for view, rows in lines.items()}


def _rows(document: Document) -> Iterator[tuple[str, Document]]:
    for model, results in document["models"].items():
        for name, row in results.get("parameters", {}).items():
            yield "parameters", {**row, "model": model, "parameter": name}
        for name, row in results.get("hypotheses", {}).items():
            yield "hypotheses", {**row, "model": model, "hypothesis": name}
        for name, rows in results.get("effects", {}).items():
            for row in rows:
                yield "effects", {**row, "model": model, "effect": name, "grid": row["at"]}
    for model, results in document["anova"].items():
        for name, row in results.get("parameters", {}).items():
            yield "parameters", {**row, "model": model, "parameter": name, "kind": "anova"}
    for response, comparison in document["comparisons"].items():
        for model, row in comparison.get("models", {}).items():
            ranking = {"best": model == comparison["best"], "verdict": comparison["verdict"]}
            yield "comparisons", {**row, **ranking, "model": model, "response": response}
