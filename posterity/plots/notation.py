"""Short texts that figures and the report's tables share. Nothing here needs Matplotlib."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from posterity.posterior.documents import Document

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def power_of_ten(power: int) -> str:
    """Return 10 with `power` as a superscript."""
    return "10" + str(power).translate(_SUPERSCRIPTS)


def first_of(shown: int, total: int, what: str) -> str:
    """Return a note that some of `what` were left out, or nothing if none were."""
    return f"Showing {shown:,} of {total:,} {what}." if shown < total else ""


def interval_name(kind: str, probability: float) -> str:
    """Name a kind of interval, as in "95% credible interval"."""
    return f"{100 * probability:g}% {'highest-density' if kind == 'hdi' else 'credible'} interval"


def value_text(value: str | float) -> str:
    """Return a level as it is, and a number without needless digits."""
    return value if isinstance(value, str) else f"{value + 0:.12g}"


def with_short_settings(rows: Sequence[Document]) -> list[Document]:
    """Round an effect's long grid values, such as a mean, to three digits of the grid's step."""
    short: dict[tuple[str, float], float] = {}
    for column in rows[0]["at"]:
        values = sorted({row["at"][column] for row in rows})
        if len(values) > 1 and not isinstance(values[0], str):
            decimals = 2 - math.floor(math.log10(min(b - a for a, b in pairwise(values))))
            short |= {(column, v): round(v, decimals) for v in values if float(f"{v:.6g}") != v}
    return [row | {"at": {c: short.get((c, v), v) for c, v in row["at"].items()}} for row in rows]


def setting(at: Mapping[str, str | float]) -> str:
    """Return a grid point as in "arm = treated, week = 12"."""
    return ", ".join(f"{column} = {value_text(value)}" for column, value in at.items())


def joined(parts: Iterable[str | None]) -> str:
    """Join the parts that are not empty."""
    return ", ".join(part for part in parts if part)


def effect_label(row: Document, details: Document) -> str:
    """Say which contrast, category and grid point an effect's row is for."""
    relation = "≤" if details["scale"] == "cumulative" else "="
    category = "category" in row and f"P({details['response']} {relation} {row['category']})"
    return joined([row.get("contrast"), category or None, setting(row["at"])])


def terms_label(terms: Sequence[str]) -> str:
    """Name an ANOVA's model by its terms."""
    return " + ".join(terms) or "null model"
