"""A model's posterior, by sampling or by Laplace's approximation."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

import numpy as np

from posterity.fitting.chains import Chains
from posterity.fitting.geometry import find_geometry
from posterity.fitting.record import Posterior, SamplerRecord
from posterity.fitting.remedies import Remedies
from posterity.model.draws import Draws
from posterity.model.model import Model
from posterity.posterior.diagnostics import MIN_ESS_BULK, convergence, diagnose
from posterity.posterior.documents import json_safe
from posterity.posterior.psis import k_threshold, smooth
from posterity.spec.settings import SamplingSpec
from posterity.stan.adapter import Session, session
from posterity.stan.chain import Output
from posterity.stan.problem import Problem
from posterity.stan.readback import sampled_draws, with_integrated_effects

_DRAWS_PER_ESS = 2
_MOST_FIRST_DRAWS = 10_000  # in each chain
_LAPLACE_DRAWS = 1_000


def sample_posterior(
    model: Model,
    sampling: SamplingSpec,
    seed: int,
    progress: Callable[[str], None] = lambda _: None,
    shortcuts: bool = True,
) -> Posterior:
    """Fit each response with seeds of its own, and join their draws.

    Turning `shortcuts` off gives the same posterior more slowly, which is how they are tested.
    """
    with ExitStack() as stack:
        sessions = [stack.enter_context(session(Problem(r, shortcuts))) for r in model.responses]
        job = _Job(sessions, sampling, seed)
        progress("sampling")
        found = job.laplace() if model.spec.method == "laplace" else job.sample(progress)
        return job.completed(found)


@dataclass
class _Job:
    """`parts` holds each response's latest draws, without any integrated effects."""

    sessions: Sequence[Session]
    sampling: SamplingSpec
    seed: int
    began: float = field(default_factory=time.perf_counter)
    parts: list[Draws] = field(default_factory=list)

    @property
    def problems(self) -> list[Problem]:
        return [opened.problem for opened in self.sessions]

    def sample(self, progress: Callable[[str], None]) -> Posterior:
        """Sample until the diagnostics pass or the remedies run out."""
        chains, wanted_ess = self.sampling.chains, max(self.sampling.min_ess, MIN_ESS_BULK)
        enough = math.ceil(_DRAWS_PER_ESS * wanted_ess / chains)
        first = self.sampling.draws or min(enough, _MOST_FIRST_DRAWS)
        runs = [
            Chains(opened, find_geometry(opened), chains, self.sampling.warmup, (self.seed, number))
            for number, opened in enumerate(self.sessions)
        ]
        for run in runs:
            run.start(first)
        remedies = Remedies(runs, first, wanted_ess, progress)
        while True:
            found = self._checked(
                "sample", [run.output() for run in runs], sum(run.divergences for run in runs)
            )
            if not remedies.try_next(found.diagnostics):
                warmup = max(run.warmup.iterations for run in runs)
                return replace(
                    found,
                    record=replace(found.record, warmup=warmup, remedies=tuple(remedies.tried)),
                )

    def laplace(self) -> Posterior:
        """Draw from the normal at the mode, and check it by its importance ratios."""
        count = self.sampling.chains * (self.sampling.draws or _LAPLACE_DRAWS)
        seeds = np.random.default_rng(self.seed).integers(2**31, size=len(self.sessions)).tolist()
        drawn = [
            opened.laplace(find_geometry(opened).space, count, seeds[n])
            for n, opened in enumerate(self.sessions)
        ]
        found = self._checked("laplace", [output for output, _ in drawn], divergences=0)
        log_ratios = np.nan_to_num(sum(ratios for _, ratios in drawn), nan=-1e300, neginf=-1e300)
        k, most = float(smooth(np.atleast_2d(log_ratios))[1][0]), k_threshold(count)
        found = replace(found, record=replace(found.record, pareto_k=json_safe(k)))
        if k <= most:
            return found
        poor = (
            f"The Laplace approximation is poor: its importance ratios have a Pareto k of {k:.2f}, "
            f'above {most:.2f}. Use `method = "sample"`.'
        )
        return replace(found, diagnostics=replace(found.diagnostics, ok=False, problems=(poor,)))

    def completed(self, found: Posterior) -> Posterior:
        """Add the group effects to the draws, and the time taken to the record."""
        blocks = [(found.draws.names, found.draws.values)]
        rng = np.random.default_rng((self.seed, len(self.parts)))
        for problem, part in zip(self.problems, self.parts, strict=True):
            whole, first = (
                with_integrated_effects(problem, part, rng),
                len(problem.response.parameters),
            )
            blocks.append((whole.names[first:], whole.values[:, first:]))
        record = replace(found.record, seconds=time.perf_counter() - self.began)
        return replace(found, draws=Draws.of(blocks, self.sampling.chains), record=record)

    def _checked(self, method: str, outputs: Sequence[Output], divergences: int) -> Posterior:
        """Return the posterior of the summarised parameters alone."""
        chains, pairs = self.sampling.chains, zip(self.problems, outputs, strict=True)
        self.parts = [sampled_draws(problem, output.derived, chains) for problem, output in pairs]
        names = [list(problem.response.parameters) for problem in self.problems]
        draws = Draws.of(
            [(own, part.columns(own)) for own, part in zip(names, self.parts, strict=True)], chains
        )
        table = convergence(draws.by_chain(draws.names))
        diagnostics = diagnose(table, divergences, len(draws), self.sampling.min_ess, draws.names)
        record = SamplerRecord(method, chains, 0, len(draws) // chains, divergences, (), 0)
        return Posterior(draws, record, table, diagnostics)
