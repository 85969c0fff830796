"""Doing a step: each makes the parts of one artifact, unless the store holds it already."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from posterity.errors import InputError, PosterityError
from posterity.steps.description import describe
from posterity.steps.fits import RECORD, draws_parts, read_fit, read_record, refit
from posterity.steps.graph import Kind, Step, sampling_steps
from posterity.steps.inputs import snapshot_parts
from posterity.steps.plan import Plan
from posterity.storage.encoding import to_json

if TYPE_CHECKING:
    from posterity.fitting.fit import Fit

Parts = dict[str, bytes]
Progress = Callable[[str, str], None]
"""Takes a subject, such as a model's name, and its new status."""


def silent(_subject: str, _status: str) -> None:
    """Show no progress."""


@dataclass(frozen=True, eq=False)
class Workspace:
    """A plan being carried out. Its steps share each Fit, so that LOO is computed once."""

    plan: Plan
    progress: Progress = silent
    elsewhere: Mapping[Kind, Callable[..., bool]] = field(default_factory=dict)
    """For some kinds of step, a function of a job and a step that has another process do it."""
    track: Callable[[], None] = lambda: None
    """Tells MLflow of the runs that it has yet to hear of."""
    stopping: threading.Event = field(default_factory=threading.Event)
    _fits: dict[tuple[str, str], "Fit"] = field(default_factory=dict, repr=False)

    def fit(self, name: str, among: tuple[str, ...] = ()) -> "Fit":
        fit, *marginal = sampling_steps(self.plan, name, among)
        if (name, fit.key) not in self._fits:
            key = marginal[0].key if marginal else None
            self._fits[name, fit.key] = read_fit(self.plan, name, fit.key, key, fit.among)
        return self._fits[name, fit.key]

    def begin(self, step: Step) -> None:
        self.tell(step, _MAKERS[step.kind][0])

    def tell(self, step: Step, status: str) -> None:
        self.check_wanted()
        self.progress(_shown_name(step), status)

    def check_wanted(self) -> None:
        """Give up if the run was interrupted."""
        if self.stopping.is_set():
            raise PosterityError("Interrupted.")


def _shown_name(step: Step) -> str:
    """Return the line of the progress display that a step belongs to."""
    if step.kind == "compare":
        return f"comparison of {step.subject}"
    if step.among:
        return f"{step.subject}, on common rows"
    return f"ANOVA {step.subject}" if step.kind.startswith("anova") else step.subject


def perform(workspace: Workspace, step: Step) -> bool:
    """Do a step, and return whether its result was in the store already."""
    store = workspace.plan.store
    if store.intact(step.key):
        return True
    workspace.begin(step)
    store.put(step.key, _MAKERS[step.kind][1](workspace, step))
    return False


def _load(workspace: Workspace, _step: Step) -> Parts:
    return snapshot_parts(workspace.plan.table)


def _design(workspace: Workspace, _step: Step) -> Parts:
    return {RECORD: to_json(describe(workspace.plan))}


def _fit(workspace: Workspace, step: Step) -> Parts:
    from posterity.fitting.sampling import sample_posterior

    model, analysis = workspace.plan.model(step.subject, step.among), workspace.plan.analysis
    progress = partial(workspace.tell, step)
    return draws_parts(
        *sample_posterior(model, analysis.sampling, analysis.seed, progress).to_parts()
    )


def _marginal(workspace: Workspace, step: Step) -> Parts:
    from posterity.fitting.marginal import log_marginal

    plan = workspace.plan
    estimate = log_marginal(plan.model(step.subject, step.among), plan.analysis.seed)
    return {RECORD: to_json(asdict(estimate))}


def _summarise(workspace: Workspace, step: Step) -> Parts:
    return {RECORD: to_json(workspace.fit(step.subject).results())}


def _figures(workspace: Workspace, step: Step) -> Parts:
    from posterity.report.figures import model_figures

    fit, results = workspace.fit(step.subject), read_record(workspace.plan.store, step.after[0])
    return model_figures(fit, results)


def _compare(workspace: Workspace, step: Step) -> Parts:
    from posterity.fitting.comparison import compare

    plan = workspace.plan
    try:
        common_rows = any(
            plan.model(name, step.among) is not plan.model(name) for name in step.among
        )
    except InputError as error:
        # Too few rows in common is a finding about the data. The run has not failed.
        return {RECORD: to_json({"error": str(error)})}
    fits = {name: workspace.fit(name, step.among) for name in step.among}
    sampler = partial(refit, plan.store, partial(workspace.tell, step))
    return {RECORD: to_json(compare(fits, common_rows=common_rows, sampler=sampler).results())}


def _anova(workspace: Workspace, step: Step) -> Parts:
    from posterity.fitting.anova import run_anova

    plan = workspace.plan
    anova = run_anova(plan.anova(step.subject), plan.analysis.summary, plan.analysis.seed)
    return draws_parts(*anova.to_parts())


def _anova_figures(workspace: Workspace, step: Step) -> Parts:
    from posterity.report.figures import anova_figures

    return anova_figures(read_record(workspace.plan.store, step.after[0]))


_MAKERS: dict[Kind, tuple[str, Callable[[Workspace, Step], Parts]]] = {
    "load": ("storing", _load),
    "design": ("describing", _design),
    "fit": ("fitting", _fit),
    "marginal": ("estimating the marginal likelihood", _marginal),
    "summarise": ("summarising", _summarise),
    "figures": ("drawing", _figures),
    "compare": ("comparing", _compare),
    "anova": ("integrating", _anova),
    "anova figures": ("drawing", _anova_figures),
}
