"""An analysis with its data read and its models built. Making one refuses every mistake."""

from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import or_
from os import PathLike
from pathlib import Path

from posterity.data.loading import load_table
from posterity.data.raw import MissingColumnError
from posterity.data.table import Needs, Table
from posterity.errors import InputError, located
from posterity.fitting.comparable import on_common_rows
from posterity.fitting.evidence import check_evidence
from posterity.fitting.keys import fit_key
from posterity.fitting.validation import check_questions
from posterity.gprior.design import AnovaDesign, anova_needs, build_anova
from posterity.model.building import build_model
from posterity.model.model import Model
from posterity.model.plan import needs_of
from posterity.spec.analysis import Analysis
from posterity.spec.reading import read_analysis
from posterity.spec.settings import SamplingSpec
from posterity.steps.inputs import snapshot_key, specification_key, values_digest
from posterity.storage.encoding import key_of
from posterity.storage.store import Store


@dataclass(frozen=True, eq=False)
class Plan:
    """What a run works on. Each model is built when it is first asked for."""

    store: Store
    analysis: Analysis
    table: Table
    file: str | None = None
    _models: dict[tuple[str, tuple[str, ...]], Model] = field(default_factory=dict, repr=False)
    _fit_keys: dict[int, str] = field(default_factory=dict, repr=False)
    _anovas: dict[str, AnovaDesign] = field(default_factory=dict, repr=False)

    @cached_property
    def specification(self) -> str:
        return specification_key(self.analysis)

    @cached_property
    def snapshot(self) -> str:
        return snapshot_key(self.table)

    @cached_property
    def values(self) -> str:
        return values_digest(self.table.frame)

    @property
    def models(self) -> dict[str, Model]:
        return {name: self.model(name) for name in self.analysis.models}

    @property
    def anovas(self) -> dict[str, AnovaDesign]:
        return {name: self.anova(name) for name in self.analysis.anova}

    def model(self, name: str, among: tuple[str, ...] = ()) -> Model:
        """Return a model on its own rows, or on those that all the models `among` have."""
        if (name, among) not in self._models:
            if among:
                common = on_common_rows({other: self.model(other) for other in among})
                self._models.update({(other, among): common[other] for other in among})
            else:
                spec = self.analysis.models[name]
                self._models[name, ()] = build_model(spec, self.table, self.analysis.factors)
        return self._models[name, among]

    def fit_key(self, name: str, among: tuple[str, ...] = ()) -> str:
        """Return the key of a model's fit. It is hashed once, so it holds for the whole run."""
        model = self.model(name, among)
        if id(model) not in self._fit_keys:
            key = stored_fit_key(model, self.analysis.sampling, self.analysis.seed)
            self._fit_keys[id(model)] = key
        return self._fit_keys[id(model)]

    def anova(self, name: str) -> AnovaDesign:
        if name not in self._anovas:
            self._anovas[name] = build_anova(self.analysis.anova[name], self.table)
        return self._anovas[name]


def stored_fit_key(model: Model, sampling: SamplingSpec, seed: int) -> str:
    return f"fits/{key_of(fit_key(model, sampling, seed))}"


def plan_file(path: str | PathLike[str], store: Store) -> Plan:
    """Read an analysis file and its data."""
    analysis = read_analysis(path)
    with located(str(path)):
        return read_plan(analysis, Path(path).parent, store, Path(path).name)


def read_plan(analysis: Analysis, base: Path, store: Store, file: str | None = None) -> Plan:
    """Read the data, whose paths start from `base`, and check every model against them."""
    needs = _needs(analysis)
    try:
        table = load_table(analysis.data, analysis.factors, reduce(or_, needs.values()), base)
    except MissingColumnError as error:
        place = next((place for place in needs if error.column in needs[place].columns), "data")
        raise InputError(f"{place}: {error}") from None
    plan = Plan(store, analysis, table, file)
    for name in analysis.models:
        with located(f"models.{name}"):
            check_questions(plan.model(name))
            if analysis.bayes_factors:
                check_evidence(plan.model(name))
    for name in analysis.anova:
        with located(f"anova.{name}"):
            plan.anova(name)
    return plan


def _needs(analysis: Analysis) -> dict[str, Needs]:
    """Return the columns that each model and ANOVA uses, by its place in the file."""
    needs = {}
    for name, model in analysis.models.items():
        with located(place := f"models.{name}"):
            needs[place] = needs_of(model)
    for name, anova in analysis.anova.items():
        with located(place := f"anova.{name}"):
            needs[place] = anova_needs(anova)
    return needs
