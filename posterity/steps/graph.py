"""The steps of a run, each with the key of what it makes. A step whose key is stored is done."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from posterity import __version__
from posterity.errors import InputError
from posterity.fitting.comparable import comparison_groups
from posterity.model.model import Model
from posterity.steps.inputs import column_types, frame_digest, values_digest
from posterity.steps.plan import Plan
from posterity.storage.encoding import checksum, key_of

Kind = Literal[
    "load",
    "design",
    "fit",
    "marginal",
    "summarise",
    "figures",
    "compare",
    "anova",
    "anova figures",
]

# Raise this with any change to what a summary, a comparison or a marginal likelihood computes.
RESULTS_VERSION = 1
# Raise this with any change to how a model's or an ANOVA's figures are drawn.
FIGURES_VERSION = 1


@dataclass(frozen=True)
class Step:
    """One piece of work on `subject`: a model, an ANOVA, a compared response or the data.

    `after` holds the keys that it reads. `among` names the models on whose common rows it works.
    """

    kind: Kind
    subject: str
    key: str
    after: tuple[str, ...] = ()
    among: tuple[str, ...] = ()

    @property
    def samples(self) -> bool:
        return self.kind in ("fit", "marginal")


def first_steps(plan: Plan) -> list[Step]:
    """Return the steps for the data, each model and each ANOVA, every one after those it reads."""
    load = Step("load", "data", plan.snapshot)
    design = _key("designs", plan.specification, plan.values, column_types(plan.table.frame))
    steps = [load, Step("design", "data", design, (load.key,))]
    for name in plan.analysis.models:
        steps += _model_steps(plan, name)
    for name in plan.analysis.anova:
        steps += _anova_steps(plan, name)
    return steps


def comparison_steps(plan: Plan, fitted: Collection[str]) -> list[Step]:
    """Return the steps that compare the models that were fitted, with any extra fits they need."""
    steps = []
    models = {name: model for name, model in plan.models.items() if name in fitted}
    for label, names in comparison_groups(models).items():
        among = tuple(names)
        try:
            reads = [step for name in names for step in sampling_steps(plan, name, among)]
        except InputError:  # With no usable rows in common, the step itself says so.
            reads = []
        after = tuple(step.key for step in reads)
        described = [_described(plan, plan.model(name)) for name in names]
        key = _key("comparisons", names, after, described, _pairing(plan, names), _settings(plan))
        steps += [step for step in reads if step.among]
        steps.append(Step("compare", label, key, after, among))
    return steps


def sampling_steps(plan: Plan, name: str, among: tuple[str, ...] = ()) -> list[Step]:
    """Return a model's fit, followed by its marginal likelihood if Bayes factors are wanted."""
    among = () if plan.model(name, among) is plan.model(name) else among
    key = plan.fit_key(name, among)
    steps = [Step("fit", name, key, (plan.snapshot,), among)]
    if plan.analysis.bayes_factors:
        steps.append(Step("marginal", name, _key("marginals", key), (plan.snapshot,), among))
    return steps


def inputs_key(plan: Plan, steps: list[Step]) -> str:
    """Return a hash of all that decides a run."""
    return key_of(plan.specification, [step.key for step in steps])


def _model_steps(plan: Plan, name: str) -> list[Step]:
    sampled = sampling_steps(plan, name)
    after = tuple(step.key for step in sampled)
    spec = plan.analysis.models[name].model_dump(mode="json", include={"hypotheses", "effects"})
    key = _key("summaries", after, spec, _described(plan, plan.model(name)), _settings(plan))
    figures = Step("figures", name, _key("figures", key, FIGURES_VERSION), (key,))
    return [*sampled, Step("summarise", name, key, after), figures]


def _anova_steps(plan: Plan, name: str) -> list[Step]:
    key = _key("anova", plan.anova(name).fingerprint(), _settings(plan))
    figures = Step("anova figures", name, _key("figures", key, FIGURES_VERSION), (key,))
    return [Step("anova", name, key), figures]


def _described(plan: Plan, model: Model) -> str:
    """Hash what results show but a fit's key may leave out: wording, labels and raw values."""
    rows = model.rows
    spec = model.spec.model_dump(mode="json", exclude={"hypotheses", "effects"})
    factors = {
        name: factor.model_dump(mode="json")
        for name, factor in sorted(plan.analysis.factors.items())
        if name in rows.cells
    }
    cells = frame_digest(rows.cells), checksum(rows.weights.tobytes())
    return key_of(spec, factors, cells, rows.dropped, rows.missing)


def _pairing(plan: Plan, names: list[str]) -> str:
    """Hash which of the models' cells go together, as the error of a difference depends on it."""
    columns = {column for name in names for column in plan.model(name).rows.cells.columns}
    counts = {plan.table.counts} if plan.table.counts else set()
    return values_digest(plan.table.frame[sorted(columns | counts)])


def _settings(plan: Plan) -> object:
    return plan.analysis.model_dump(mode="json", include={"seed", "summary"})


def _key(folder: str, *deciding: object) -> str:
    return f"{folder}/{key_of(__version__, RESULTS_VERSION, *deciding)}"
