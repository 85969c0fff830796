"""The names and meanings of one response's parameters, as brms would name them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from posterity.design.columns import MonotonicColumn
from posterity.design.design import Design
from posterity.design.groups import GroupDesign
from posterity.model.families import Family

_EXTRA_MEANINGS = {
    "nu": "degrees of freedom: the fewer, the heavier the tails",
    "shape": "shape: the smaller, the more overdispersed the counts",
    "ndt": "shift: the least possible response",
}


@dataclass(frozen=True)
class Slot:
    """A summarised parameter. `keys` are the names for its prior, the most specific first."""

    name: str
    kind: str
    meaning: str
    keys: tuple[str, ...]


Slots = tuple[Slot, ...]


@dataclass(frozen=True)
class GroupLayout:
    """A group term's parameters. `effects` runs through the levels for each effect in turn."""

    sds: Slots
    correlations: Slots
    effects: tuple[str, ...]


@dataclass(frozen=True)
class Layout:
    """A response's parameters by their role. A role that it lacks is empty."""

    intercepts: Slots  # or thresholds
    population: Slots
    specific: Slots  # through the steps for each column in turn
    monotonic: Slots
    simplexes: tuple[Slots, ...]  # one for each mo() in each monotonic column
    groups: tuple[GroupLayout, ...]
    spread_intercept: Slots  # of log sigma
    spread: Slots  # coefficients of log sigma or log disc
    sigma: Slots
    extra: Slots

    @cached_property
    def slots(self) -> Slots:
        """Every summarised parameter, in the order of a summary."""
        return (
            *self.intercepts,
            *self.population,
            *self.specific,
            *self.monotonic,
            *self.spread_intercept,
            *self.spread,
            *(slot for simplex in self.simplexes for slot in simplex),
            *(slot for group in self.groups for slot in group.sds + group.correlations),
            *self.sigma,
            *self.extra,
        )


def names(slots: Sequence[Slot]) -> list[str]:
    return [slot.name for slot in slots]


def lay_out(
    family: Family,
    design: Design,
    spread_design: Design | None,
    categories: Sequence[str],
    tag: str,
) -> Layout:
    """Name the parameters. `tag` is the response's name in a model of several, and else empty."""
    namer = _Namer(tag)
    steps = [f"`{a}` and `{b}`" for a, b in pairwise(categories)] if family.ordinal else []
    spread_intercept, spread = _spread(namer, family, spread_design)
    has_sigma = family.continuous and spread_design is None
    log_scale = " on the log scale" if family.support == "positive" else ""
    sigma_meaning = f"residual {'SD' if family.normal else 'scale'}{log_scale}"
    return Layout(
        intercepts=_intercepts(namer, design, steps),
        population=tuple(namer.slot("b", c.name, c.meaning) for c in design.population),
        specific=tuple(
            namer.slot("bcs", c.name, f"{c.meaning}, at the step between {step}", k, "b")
            for c in design.specific
            for k, step in enumerate(steps, 1)
        ),
        monotonic=tuple(namer.slot("bsp", c.name, c.meaning, 0, "b") for c in design.monotonic),
        simplexes=tuple(simplex for c in design.monotonic for simplex in _simplexes(namer, c)),
        groups=tuple(_group(namer, group) for group in design.groups),
        spread_intercept=spread_intercept,
        spread=spread,
        sigma=(namer.slot("sigma", "", sigma_meaning),) if has_sigma else (),
        extra=(namer.slot(family.extra, "", _EXTRA_MEANINGS[family.extra]),)
        if family.extra
        else (),
    )


@dataclass(frozen=True)
class _Namer:
    tag: str

    def join(self, prefix: str, column: str = "") -> str:
        return "_".join(part for part in (prefix, self.tag, column) if part)

    def classes(self, *prior_classes: str) -> tuple[str, ...]:
        return tuple(key for name in prior_classes for key in (self.join(name), name))

    def slot(self, kind: str, column: str, meaning: str, index: int = 0, wider: str = "") -> Slot:
        """Return a parameter named by its kind, whose prior may also go by a `wider` class."""
        stem = self.join(kind, column)
        name = f"{stem}[{index}]" if index else stem
        wider = wider or kind
        keys = (name, stem, self.join(wider, column), *self.classes(kind, wider))
        return Slot(name, kind, meaning, keys)


def _intercepts(namer: _Namer, design: Design, steps: Sequence[str]) -> Slots:
    stem = namer.join("b", "Intercept")
    keys = (stem, *namer.classes("Intercept"))
    if steps:
        return tuple(
            Slot(f"{stem}[{k}]", "Intercept", f"threshold between {step}", (f"{stem}[{k}]", *keys))
            for k, step in enumerate(steps, 1)
        )
    return (Slot(stem, "Intercept", design.intercept_meaning, keys),) if design.intercept else ()


def _spread(namer: _Namer, family: Family, design: Design | None) -> tuple[Slots, Slots]:
    if design is None:
        return (), ()
    role = "disc" if family.ordinal else "sigma"
    coefficients = tuple(
        namer.slot(f"b_{role}", c.name, f"on log {role}: {c.meaning}") for c in design.population
    )
    if family.ordinal or not design.intercept:
        return (), coefficients
    name, kind = namer.join("b_sigma", "Intercept"), "Intercept_sigma"
    meaning = f"on log sigma: {design.intercept_meaning}"
    return (Slot(name, kind, meaning, (name, *namer.classes(kind))),), coefficients


def _simplexes(namer: _Namer, column: MonotonicColumn) -> list[Slots]:
    simplexes = []
    for number, (variable, levels) in enumerate(column.factors, 1):
        stem = namer.join("simo", f"{column.name}{number}")
        share = f"share of the whole change along {variable} that lies between"
        simplexes.append(
            tuple(
                Slot(
                    f"{stem}[{k}]",
                    "simo",
                    f"{share} `{a}` and `{b}`",
                    (stem, *namer.classes("simo")),
                )
                for k, (a, b) in enumerate(pairwise(levels), 1)
            )
        )
    return simplexes


def _group(namer: _Namer, group: GroupDesign) -> GroupLayout:
    columns = [column.name for column in group.columns]
    tagged = [namer.join("", column) for column in columns]
    across = f"across levels of {group.name}"
    sds = tuple(
        Slot(
            name := f"sd_{group.name}__{tag}",
            "sd",
            f"SD of {column} {across}",
            (name, f"sd_{group.name}", *namer.classes("sd")),
        )
        for column, tag in zip(columns, tagged, strict=True)
    )
    pairs = [(j, i) for i in range(len(columns)) for j in range(i)] if group.correlated else []
    keys = (f"cor_{group.name}", *namer.classes("cor"))
    correlations = tuple(
        Slot(
            name := f"cor_{group.name}__{tagged[j]}__{tagged[i]}",
            "cor",
            f"correlation of {columns[j]} and {columns[i]} {across}",
            (name, *keys) if len(pairs) == 1 else keys,
        )
        for j, i in pairs
    )
    stem = f"r_{group.name}__{namer.tag}" if namer.tag else f"r_{group.name}"
    effects = tuple(f"{stem}[{level},{column}]" for column in columns for level in group.levels)
    return GroupLayout(sds, correlations, effects)
