"""Loading small tables in tests."""

from posterity.data.loading import as_table
from posterity.data.table import Needs
from posterity.spec.factors import FactorSpec


def load(given, columns, labels="", factors=None, **options):
    """Return the frame of the columns and labels, each named in a text separated by spaces."""
    needs = Needs(frozenset(f"{columns} {labels}".split()), frozenset(labels.split()))
    declared = {name: FactorSpec(levels=levels) for name, levels in (factors or {}).items()}
    return as_table(given, declared, needs, **options).frame


def values(frame):
    """Return each column as a list, with None for missing."""
    return {name: c.astype(object).where(c.notna(), None).tolist() for name, c in frame.items()}


def levels(column):
    return list(column.cat.categories)
