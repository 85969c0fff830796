"""The Stan program's output as named draws, with the integrated effects recovered."""

import numpy as np

from posterity.arrays import Floats
from posterity.model.distributions import Gaussian
from posterity.model.draws import Draws
from posterity.model.layout import names
from posterity.model.process import covariance_roots
from posterity.stan.problem import Problem, Term

_BLOCK_VALUES = 2_000_000


def sampled_draws(problem: Problem, derived: Floats, chains: int = 1) -> Draws:
    """Return the summarised parameters in their order, and then the sampled group effects."""
    layout = problem.response.layout
    effects = [name for term in problem.sampled for name in term.layout.effects]
    columns = [
        *problem.values.priors,
        *(name for simplex in layout.simplexes for name in names(simplex)),
        *effects,
        *(name for term in problem.terms for name in names(term.layout.correlations)),
    ]
    # A name's last column is the parameter itself, and an earlier one its stand-in in `value`.
    place = {name: column for column, name in enumerate(columns)}
    wanted = (*problem.response.parameters, *effects)
    return problem.response.uncentred(
        Draws(wanted, derived[:, [place[name] for name in wanted]], chains)
    )


def with_integrated_effects(
    problem: Problem, draws: Draws, rng: np.random.Generator | None
) -> Draws:
    """Add the integrated term's effects: random ones, or without `rng` their conditional means."""
    term = problem.integrated
    if term is None:
        return draws
    effects = np.empty((len(draws), len(term.layout.effects)), order="F")
    size = max(1, _BLOCK_VALUES // (term.levels * term.size**2))
    for start in range(0, len(draws), size):
        block = np.arange(start, min(start + size, len(draws)))
        effects[block] = _conditional(problem, term, draws.take(block), rng)
    return Draws.of([(draws.names, draws.values), (term.layout.effects, effects)], draws.chains)


def _conditional(
    problem: Problem, term: Term, draws: Draws, rng: np.random.Generator | None
) -> Floats:
    """Return (S, effects) values. The algebra is that of functions/groups.stan."""
    grams, scores = (_from_statistics if problem.sufficient else _from_cells)(problem, term, draws)
    root = covariance_roots(term.layout, draws)
    lower = _cholesky(np.einsum("sai,abls,sbj->ijls", root, grams, root, optimize=True))
    standard = np.einsum("sai,als->ils", root, scores)
    for i in range(term.size):
        standard[i] = (standard[i] - (lower[i, :i] * standard[:i]).sum(axis=0)) / lower[i, i]
    if rng is not None:
        standard += rng.standard_normal(standard.shape)
    for i in reversed(range(term.size)):
        standard[i] = (standard[i] - (lower[i + 1 :, i] * standard[i + 1 :]).sum(axis=0)) / lower[
            i, i
        ]
    effects: Floats = np.einsum("sij,jls->ils", root, standard).reshape(-1, len(draws)).T
    return effects


def _cholesky(matrices: Floats) -> Floats:
    """Factor I + each (size, size, levels, S) matrix in place, as LAPACK is slow on tiny ones."""
    for i in range(len(matrices)):
        for j in range(i + 1):
            left = matrices[i, j] - (matrices[i, :j] * matrices[j, :j]).sum(axis=0)
            matrices[i, j] = np.sqrt(1 + left) if i == j else left / matrices[j, j]
    return matrices


def _from_statistics(problem: Problem, term: Term, draws: Draws) -> tuple[Floats, Floats]:
    """Return (size, size, levels, S) grams and (size, levels, S) scores, from cross-products."""
    response, columns = problem.response, problem.columns
    layout, value_names = response.layout, list(problem.values.priors)
    simplexes = [name for simplex in layout.simplexes for name in names(simplex)]
    weights = np.column_stack([draws.columns(simplexes), np.ones(len(draws))])
    coefficients = response.centred(draws).columns([value_names[at] for at in columns.owners])
    coefficients *= weights[:, columns.steps].prod(axis=1)
    sums = (term.design.T * problem.weights).tocsr()
    scores = (sums @ (problem.y - response.inputs.mean.offset))[:, None] - (
        sums @ columns.matrix
    ) @ coefficients.T
    for other in problem.sampled:
        scores -= (sums @ other.design) @ draws.columns(other.layout.effects).T
    precision = draws[layout.sigma[0].name] ** -2
    return term.grams(problem.weights).T[..., None] * precision, scores.reshape(
        term.size, term.levels, -1
    ) * precision


def _from_cells(problem: Problem, term: Term, draws: Draws) -> tuple[Floats, Floats]:
    """Return the same from each cell's residual and sigma."""
    response = problem.response
    zeros = np.zeros((len(draws), len(term.layout.effects)))
    without = Draws.of([(draws.names, draws.values), (term.layout.effects, zeros)])
    grams, scores = np.zeros((term.products.shape[1], len(draws))), zeros.T.copy()
    for cells, normal in response.distributions(without):
        assert isinstance(normal, Gaussian)
        precision = np.broadcast_to(problem.weights[cells] / normal.sigma**2, normal.eta.shape)
        grams += term.products[cells].T @ precision.T
        scores += term.design[cells].T @ (precision * normal.residuals(response.y[cells])).T
    return grams.reshape(term.size, term.size, term.levels, -1), scores.reshape(
        term.size, term.levels, -1
    )
