"""Whether the chains can be trusted: rank-normalised R-hat and effective sample sizes.

See Vehtari et al. (2021), doi:10.1214/20-BA1221. The values are ArviZ's, and tested against it.
They are computed here, for many parameters at once, since importing ArviZ outlasts a small fit.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from statistics import NormalDist

import numpy as np

from posterity.arrays import Bools, Floats, Ints
from posterity.errors import listed
from posterity.posterior.documents import json_safe
from posterity.posterior.summary import sorted_quantile

MAX_RHAT = 1.01
MIN_ESS_BULK = 1_000
MIN_ESS_TAIL = 400
MAX_DIVERGENT_SHARE = 0.0025

_BLOCK = 16  # parameters at once: few enough to stay in the processor's cache
_FEWEST_DRAWS = 4


@dataclass(frozen=True)
class Convergence:
    """Diagnostics of k parameters, each (k,). One that never varies has `mcse` 0 and else NaN."""

    rhat: Floats
    ess_bulk: Floats
    ess_tail: Floats
    mcse: Floats


@dataclass(frozen=True)
class Diagnostics:
    """The verdict on a fit. A figure that could not be computed is None, and is a problem."""

    ok: bool
    divergences: int
    max_rhat: float | None
    min_ess_bulk: float | None
    min_ess_tail: float | None
    problems: tuple[str, ...]


def convergence(values: Floats) -> Convergence:
    """Return the diagnostics of (chains, draws, k) values."""
    table = np.full((3, values.shape[2]), np.nan)
    for block, chains in _varying(values):
        table[:, block] = _rank_diagnostics(chains)
    rhat, ess_bulk, ess_tail = table
    return Convergence(rhat, ess_bulk, ess_tail, monte_carlo_error(values))


def monte_carlo_error(values: Floats) -> Floats:
    """Return the standard error of the mean of (chains, draws, k) values."""
    errors = np.where((values == values[0, 0]).all(axis=(0, 1)), 0.0, np.nan)
    for block, chains in _varying(values):
        with np.errstate(over="ignore", invalid="ignore"):
            errors[block] = chains.std(axis=(1, 2), ddof=1) / np.sqrt(effective_size(chains))
    return errors


def diagnose(
    convergence: Convergence,
    divergences: int,
    transitions: int,
    min_ess: float,
    names: Sequence[str] = (),
) -> Diagnostics:
    """Judge a fit, naming the parameters at fault if their `names` are given.

    `min_ess` may raise the bar for the bulk ESS, and never lowers it.
    """
    # A simplex of one step is constant by definition; a fit in which nothing moves is stuck.
    judged = convergence.mcse != 0
    judged |= not judged.any()
    rhat, bulk, tail = convergence.rhat, convergence.ess_bulk, convergence.ess_tail
    worst = [float(rhat[judged].max()), float(bulk[judged].min()), float(tail[judged].min())]
    bar = max(min_ess, MIN_ESS_BULK)
    checks = [
        (rhat > MAX_RHAT, f"R-hat reaches {worst[0]:.3f}, above {MAX_RHAT}: the chains disagree"),
        (bulk < bar, f"Bulk ESS falls to {np.floor(worst[1]):,.0f}, below {bar:,.0f}"),
        (tail < MIN_ESS_TAIL, f"Tail ESS falls to {np.floor(worst[2]):,.0f}, below {MIN_ESS_TAIL}"),
    ]
    if (unknown := judged & np.isnan(rhat + bulk + tail)).any():
        checks = [(unknown, "The draws are too few, stuck or not finite, so cannot be checked")]
    problems = [f"{text}{_culprits(names, failed)}." for failed, text in checks if failed.any()]
    if divergences > MAX_DIVERGENT_SHARE * transitions:
        problems.append(
            f"{divergences:,} of {transitions:,} transitions diverged, "
            f"more than {MAX_DIVERGENT_SHARE:.2%}."
        )
    max_rhat, min_bulk, min_tail = json_safe(worst)
    return Diagnostics(not problems, divergences, max_rhat, min_bulk, min_tail, tuple(problems))


def effective_size(chains: Floats) -> Floats:
    """Return the ESS of the mean of (k, chains, draws) values, by Geyer's monotone sequence."""
    halves = _split(chains)
    count, chain_count, draws = halves.shape
    size = chain_count * draws
    means = halves.mean(axis=2, keepdims=True)
    padded = 1 << (2 * draws - 1).bit_length()
    spectrum = np.fft.rfft(halves - means, padded)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=1)
    covariance = np.fft.irfft(power, padded)[:, :draws] / draws
    total = covariance[:, :1] + means.var(axis=1, ddof=1)
    with np.errstate(invalid="ignore"):
        rho = 1 - (covariance[:, :1] * draws / (draws - 1) - covariance) / total
    rho[:, 0] = 1

    most = max((draws - 3) // 2, 0)
    pairs = rho[:, 0 : 2 * most + 2 : 2] + rho[:, 1 : 2 * most + 2 : 2]
    kept = np.logical_and.accumulate(pairs > 0, axis=1)
    kept[:, most] = False
    rows, last = np.arange(count), kept.sum(axis=1)
    remainder = rho[rows, 2 * last]
    remainder[(remainder < 0) & (pairs[rows, last] < 0)] = 0
    time = 2 * np.minimum.accumulate(pairs, axis=1).sum(axis=1, where=kept) - 1 + remainder
    ess: Floats = np.where(total[:, 0] > 0, size / np.maximum(time, 1 / np.log10(size)), size)
    return ess


def _culprits(names: Sequence[str], failed: Bools) -> str:
    return f" ({listed(compress(names, failed))})" if names else ""


def _varying(values: Floats) -> Iterator[tuple[Ints, Floats]]:
    """Yield the places and (k, chains, draws) values of the parameters that can be diagnosed."""
    if values.shape[1] >= _FEWEST_DRAWS:
        varies = (values != values[0, 0]).any(axis=(0, 1)) & np.isfinite(values).all(axis=(0, 1))
        places = np.flatnonzero(varies)
        for start in range(0, len(places), _BLOCK):
            block = places[start : start + _BLOCK]
            yield block, np.ascontiguousarray(values.transpose(2, 0, 1)[block])


def _rank_diagnostics(chains: Floats) -> list[Floats]:
    """Return the R-hat, bulk ESS and tail ESS of (k, chains, draws) values."""
    ordered = np.sort(chains.reshape(len(chains), -1))
    cuts = (sorted_quantile(ordered, p)[:, None, None] for p in (0.05, 0.95))
    tails = [effective_size((chains <= cut).astype(np.float64)) for cut in cuts]

    even = _split(chains).reshape(*chains.shape[:2], -1)
    scores = _normal_scores(even)
    folded = _normal_scores(np.abs(even - np.median(even, axis=(1, 2), keepdims=True)))
    return [np.fmax(_rhat(scores), _rhat(folded)), effective_size(scores), np.minimum(*tails)]


def _split(chains: Floats) -> Floats:
    """Cut each chain in two, without its middle draw if the number is odd."""
    count, chain_count, draws = chains.shape
    if draws % 2:
        chains = np.delete(chains, draws // 2, axis=2)
    return chains.reshape(count, 2 * chain_count, draws // 2)


def _rhat(chains: Floats) -> Floats:
    halves = _split(chains)
    draws = halves.shape[2]
    between = halves.mean(axis=2).var(axis=1, ddof=1)
    within = halves.var(axis=2, ddof=1).mean(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        rhat: Floats = np.sqrt(between / within + (draws - 1) / draws)
    return rhat


def _normal_scores(chains: Floats) -> Floats:
    """Replace each parameter's draws by the normal quantiles of their ranks; ties share one."""
    flat = chains.reshape(len(chains), -1)
    size = flat.shape[1]
    order = flat.argsort()
    ordered = np.take_along_axis(flat, order, axis=1)
    tied = ordered[:, 1:] == ordered[:, :-1]
    first, last = np.tile(np.arange(size), (2, len(flat), 1))
    first[:, 1:][tied] = 0
    last[:, :-1][tied] = size
    doubled = np.maximum.accumulate(first, axis=1)
    doubled += np.minimum.accumulate(last[:, ::-1], axis=1)[:, ::-1]
    scores = np.empty_like(flat)
    np.put_along_axis(scores, order, _score_table(size)[doubled], axis=1)
    return scores.reshape(chains.shape)


@lru_cache(maxsize=4)
def _score_table(size: int) -> Floats:
    """Return Blom's normal scores for the ranks 1, 1.5, 2, ..., size."""
    shares = (np.arange(2, 2 * size + 1) / 2 - 3 / 8) / (size + 1 / 4)
    return np.array(list(map(NormalDist().inv_cdf, shares.tolist())))
