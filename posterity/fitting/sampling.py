"""Samples a model's posterior until it passes its diagnostics, or the remedies run out."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace

import numpy as np

from posterity.fitting.chains import Chains
from posterity.fitting.geometry import find_geometry
from posterity.fitting.record import Posterior, SamplerRecord
from posterity.model.draws import Draws
from posterity.model.model import Model
from posterity.posterior.diagnostics import (
    MAX_DIVERGENT_SHARE,
    MIN_ESS_BULK,
    MIN_ESS_TAIL,
    Convergence,
    Diagnostics,
    convergence,
    diagnose,
)
from posterity.posterior.documents import json_safe
from posterity.posterior.psis import k_threshold, smooth
from posterity.spec.settings import SamplingSpec
from posterity.stan.adapter import Session, session
from posterity.stan.problem import Problem
from posterity.stan.readback import sampled_draws, with_integrated_effects

Progress = Callable[[str], None]

_DRAWS_PER_ESS = 2
_MOST_FIRST_DRAWS = 10_000  # in each chain
_MOST_GROWTH = 12  # times the first draws
_LAPLACE_DRAWS = 1_000


def sample_posterior(
    model: Model,
    sampling: SamplingSpec,
    seed: int,
    progress: Progress | None = None,
    shortcuts: bool = True,
) -> Posterior:
    """Fit each response with seeds of its own, and join their draws.

    Turning `shortcuts` off gives the same posterior more slowly, which is how they are tested.
    """
    problems = [Problem(response, shortcuts) for response in model.responses]
    with ExitStack() as stack:
        sessions = [stack.enter_context(session(problem)) for problem in problems]
        job = _Job(problems, sessions, sampling, seed, progress or (lambda _: None))
        return job.laplace() if model.spec.method == "laplace" else job.sample()


@dataclass
class _Job:
    problems: Sequence[Problem]
    sessions: Sequence[Session]
    sampling: SamplingSpec
    seed: int
    progress: Progress
    began: float = field(default_factory=time.perf_counter)
    remedies: list[str] = field(default_factory=list)

    def sample(self) -> Posterior:
        sampling = self.sampling
        wanted = _DRAWS_PER_ESS * max(sampling.min_ess, MIN_ESS_BULK) / sampling.chains
        first = sampling.draws or min(math.ceil(wanted), _MOST_FIRST_DRAWS)
        self.progress("sampling")
        runs = [
            Chains(
                opened,
                find_geometry(problem, opened),
                sampling.chains,
                sampling.warmup,
                (self.seed, number),
            )
            for number, (problem, opened) in enumerate(
                zip(self.problems, self.sessions, strict=True)
            )
        ]
        for run in runs:
            run.start(first)
        while True:
            parts = [
                sampled_draws(problem, run.output().derived, sampling.chains)
                for problem, run in zip(self.problems, runs, strict=True)
            ]
            table, diagnostics = self._check(parts, sum(run.divergences for run in runs))
            if not self._remedy(runs, diagnostics, first):
                warmup = max(run.warmup.iterations for run in runs)
                return self._posterior("sample", parts, warmup, table, diagnostics)

    def laplace(self) -> Posterior:
        self.progress("approximating")
        count = self.sampling.chains * (self.sampling.draws or _LAPLACE_DRAWS)
        parts, log_ratios = [], np.zeros(count)
        for number, (problem, opened) in enumerate(zip(self.problems, self.sessions, strict=True)):
            seed = int(np.random.default_rng((self.seed, number)).integers(2**31))
            output, ratios = opened.laplace(find_geometry(problem, opened).space, count, seed)
            parts.append(sampled_draws(problem, output.derived, self.sampling.chains))
            log_ratios += np.nan_to_num(ratios, nan=-1e300, neginf=-1e300)
        table, diagnostics = self._check(parts, divergences=0)
        k, most = float(smooth(log_ratios[None])[1][0]), k_threshold(count)
        if not k <= most:
            poor = (
                f"The Laplace approximation is poor: its importance ratios have a Pareto k of "
                f'{k:.2f}, above {most:.2f}. Use `method = "sample"`.'
            )
            diagnostics = replace(diagnostics, ok=False, problems=(poor, *diagnostics.problems))
        posterior = self._posterior("laplace", parts, 0, table, diagnostics)
        return replace(posterior, record=replace(posterior.record, pareto_k=json_safe(k)))

    def _check(self, parts: Sequence[Draws], divergences: int) -> tuple[Convergence, Diagnostics]:
        summarised = self._summarised(parts)
        table = convergence(summarised.by_chain(summarised.names))
        return table, diagnose(
            table, divergences, len(summarised), self.sampling.min_ess, summarised.names
        )

    def _remedy(self, runs: Sequence[Chains], diagnostics: Diagnostics, first: int) -> bool:
        """Try the next remedy, if one is needed and any is left."""
        draws, most = runs[0].draws, _MOST_GROWTH * first
        diverged = [run for run in runs if run.divergences and run.can_take_smaller_steps]
        if diverged and (
            not self._restarted
            or diagnostics.divergences > MAX_DIVERGENT_SHARE * draws * runs[0].count
        ):
            return self._restart(
                diverged, draws, f"{diagnostics.divergences:,} transitions diverged"
            )
        if diagnostics.ok:
            return False
        if draws < most:
            more = min(math.ceil(draws * self._shortfall(diagnostics)), most - draws)
            self._note(f"Drew {more:,} more in each chain. {diagnostics.problems[0]}")
            for run in runs:
                run.extend(more)
            return True
        slow = [run for run in runs if run.can_take_smaller_steps]
        return (
            not self._restarted
            and bool(slow)
            and self._restart(slow, draws, "the chains mixed slowly")
        )

    def _restart(self, runs: Sequence[Chains], draws: int, cause: str) -> bool:
        self._note(f"Started again with smaller steps and a new parameterisation, as {cause}.")
        for run in runs:
            run.restart(draws)
        return True

    @property
    def _restarted(self) -> bool:
        return any(remedy.startswith("Started again") for remedy in self.remedies)

    def _shortfall(self, diagnostics: Diagnostics) -> float:
        """Return how many more draws seem needed, as a multiple of those so far."""
        bulk = max(self.sampling.min_ess, MIN_ESS_BULK) / (diagnostics.min_ess_bulk or 1)
        tail = MIN_ESS_TAIL / (diagnostics.min_ess_tail or 1)
        return float(np.clip(1.15 * max(bulk, tail) - 1, 0.4, 3))

    def _note(self, remedy: str) -> None:
        self.remedies.append(remedy)
        self.progress(f"sampling again ({len(self.remedies)})")

    def _summarised(self, parts: Sequence[Draws]) -> Draws:
        names = [list(problem.response.parameters) for problem in self.problems]
        blocks = [(own, part.values[:, : len(own)]) for own, part in zip(names, parts, strict=True)]
        return Draws.of(blocks, self.sampling.chains)

    def _posterior(
        self,
        method: str,
        parts: Sequence[Draws],
        warmup: int,
        table: Convergence,
        diagnostics: Diagnostics,
    ) -> Posterior:
        chains, summarised = self.sampling.chains, self._summarised(parts)
        blocks = [(summarised.names, summarised.values)]
        rng = np.random.default_rng((self.seed, len(parts)))
        for problem, part in zip(self.problems, parts, strict=True):
            whole, first = (
                with_integrated_effects(problem, part, rng),
                len(problem.response.parameters),
            )
            blocks.append((whole.names[first:], whole.values[:, first:]))
        seconds = time.perf_counter() - self.began
        record = SamplerRecord(
            method,
            chains,
            warmup,
            len(summarised) // chains,
            diagnostics.divergences,
            tuple(self.remedies),
            seconds,
        )
        return Posterior(Draws.of(blocks, chains), record, table, diagnostics)
