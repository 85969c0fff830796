"""A model's formulas and families, read and checked against each other before any data."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from operator import or_

from posterity.data.rows import Rows
from posterity.data.table import Needs
from posterity.design.design import learn_design
from posterity.design.formula import Formula, parse_formula
from posterity.design.transforms import learn_numeric
from posterity.design.variables import Variable
from posterity.errors import InputError, located
from posterity.model.families import Family, parse_family
from posterity.model.layout import lay_out
from posterity.model.process import Process
from posterity.spec.factors import CodingSpec, FactorSpec
from posterity.spec.models import ModelSpec


@dataclass(frozen=True)
class Plan:
    """One response's formulas. `tag` goes into its parameters' names if the model has others."""

    formula: Formula
    response: Variable
    family: Family
    spread_formula: Formula | None
    tag: str

    @property
    def needs(self) -> Needs:
        return self.formula.needs | (self.spread_formula.needs if self.spread_formula else Needs())

    def learn(
        self,
        rows: Rows,
        factors: Mapping[str, FactorSpec],
        contrasts: Mapping[str, CodingSpec],
        categories: tuple[str, ...],
    ) -> Process:
        """Learn the designs from `rows`, and name the parameters."""
        data, ordinal = (rows.cells, rows.weights, factors, contrasts), self.family.ordinal
        with located("formula"):
            design = learn_design(self.formula, *data)
        spread = trials = None
        if self.spread_formula:
            with located("disc" if ordinal else "sigma"):
                spread = learn_design(self.spread_formula, *data, implicit_intercept=ordinal)
        if self.formula.trials:
            trials = learn_numeric(self.formula.trials, rows.cells, rows.weights)
        layout = lay_out(self.family, design, spread, categories, self.tag)
        return Process(
            self.response.name,
            self.formula,
            self.family,
            design,
            self.spread_formula,
            spread,
            trials,
            categories,
            layout,
        )


def needs_of(spec: ModelSpec) -> Needs:
    """Return the columns that a model uses."""
    return reduce(or_, (plan.needs for plan in read_plans(spec)))


def read_plans(spec: ModelSpec) -> list[Plan]:
    """Return a plan for each response, refusing by name any combination that is not supported."""
    with located("family"):
        families = [parse_family(text) for text in spec.family]
    sigma = _spread_formula(
        "sigma", spec.sigma, any(f.continuous for f in families), "a continuous"
    )
    disc = _spread_formula("disc", spec.disc, any(f.ordinal for f in families), "an ordinal")
    plans = []
    with located("formula"):
        for text, family in zip(spec.formula, families, strict=True):
            formula = parse_formula(text)
            if formula.response is None:
                raise InputError(f"`{text}` has no response. Write it like `y ~ x`.")
            _check_suits_family(formula, formula.response, family)
            spread = sigma if family.continuous else disc if family.ordinal else None
            _check_spread_omits(formula.response, spread)
            tag = _tag(formula.response) if len(families) > 1 else ""
            plans.append(Plan(formula, formula.response, family, spread, tag))
        _check_responses_differ(plans)
    return plans


def _tag(response: Variable) -> str:
    """Keep letters and digits only, as brms does: an underscore separates the parts of a name."""
    return re.sub(r"[\W_]", "", response.label) or response.label


def _spread_formula(key: str, text: str | None, usable: bool, kind: str) -> Formula | None:
    if text is None:
        return None
    with located(key):
        if not usable:
            raise InputError(
                f"Only {kind} family has a {key}. Remove the formula, or change the family."
            )
        formula = parse_formula(text)
        if formula.response is not None:
            raise formula.response.span.error("This formula is one-sided.", "Write it like `~ x`.")
        unsupported = [
            *(("Group effects", group.span) for group in formula.groups),
            *(("`offset()`", offset.span) for offset in formula.offsets),
            *(("`mo()`", v.span) for v in formula.variables if v.kind == "mo"),
            *(("`cs()`", term.variables[0].span) for term in formula.terms if term.specific),
        ]
        for name, span in unsupported:
            raise span.error(
                f"{name} in a {key} formula: this is not supported.", "Use plain terms."
            )
        if not formula.terms and (key == "disc" or not formula.intercept):
            raise InputError(
                f"`{text}` has nothing to estimate. Add a term, or remove the formula."
            )
    return formula


def _check_suits_family(formula: Formula, response: Variable, family: Family) -> None:
    if family.support == "successes" and formula.trials is None:
        raise response.span.error(
            "A binomial model needs the number of trials.",
            f"Write `{response.name} | trials(n)`. For 0 and 1, use the bernoulli family.",
        )
    if family.support != "successes" and formula.trials is not None:
        raise formula.trials.span.error(
            f"`trials()` is not supported in a {family.name} model.", 'Set `family = "binomial"`.'
        )
    if family.ordinal and not formula.intercept:
        raise InputError(
            f"Thresholds take the intercept's place, so `{formula.text}` cannot remove it. "
            "Take out the `0 +` or `- 1`."
        )
    for term in formula.terms:
        if term.specific and not family.ordinal:
            raise term.variables[0].span.error(
                f"`cs()` is not supported in a {family.name} model.",
                "Use it with an ordinal family.",
            )
    if not (
        formula.intercept or formula.terms or formula.groups or family.continuous or family.extra
    ):
        raise InputError(f"`{formula.text}` has nothing to estimate. Add an intercept or a term.")


def _check_spread_omits(response: Variable, spread: Formula | None) -> None:
    for variable in spread.variables if spread else ():
        if variable.columns == response.columns:
            raise variable.span.error(
                f"`{response.name}` is the response, so its spread cannot depend on it.",
                "Remove it here.",
            )


def _check_responses_differ(plans: Sequence[Plan]) -> None:
    for earlier, plan in combinations(plans, 2):
        if plan.response == earlier.response:
            raise plan.response.span.error(
                f"`{plan.response.name}` is the response of two formulas.",
                "To compare them, give each a model of its own.",
            )
        if plan.tag == earlier.tag:
            raise plan.response.span.error(
                f"`{earlier.response.name}` and `{plan.response.name}` would both be `{plan.tag}` "
                "in the parameters' names.",
                "Rename one in `data.query`.",
            )
