"""Simulated ANOVA designs, and their Bayes factors by brute force from the definition."""

from functools import reduce
from itertools import product

import numpy as np
import pandas as pd
from scipy.linalg import null_space
from scipy.special import logsumexp
from scipy.stats import invgamma

from posterity.data.loading import as_table
from posterity.gprior.design import anova_needs, build_anova
from posterity.spec.models import AnovaSpec


def crossed(levels, effects=None, repeats=1, keep=1.0, nested=None, seed=0):
    """Cross factors with these numbers of levels, and add a covariate `x` and a response `y`.

    `effects` gives the SD of each term's effects, `keep` the share of rows that remain, and
    `nested` the factor within which another's levels are distinct.
    """
    rng = np.random.default_rng(seed)
    labels = [[f"{name}{k + 1}" for k in range(count)] for name, count in levels.items()]
    table = pd.DataFrame(list(product(*labels)) * repeats, columns=list(levels))
    for inner, outer in (nested or {}).items():
        table[inner] += table[outer]
    table["x"], table["y"] = rng.normal(size=(2, len(table)))
    for term, size in (effects or {}).items():
        if term == "x":
            table["y"] += size * table["x"]
        else:
            cell = table.groupby(term.split(":")).ngroup().to_numpy()
            table["y"] += size * rng.normal(size=cell.max() + 1)[cell]
    return table.sample(frac=keep, random_state=seed).sort_index().reset_index(drop=True)


def design_of(formula, table, **keys):
    spec = AnovaSpec(formula=formula, **keys)
    return build_anova(spec, as_table(table, {}, anova_needs(spec)))


def columns_of(table, term):
    """Return a term's columns. The random factors are those named `ID` and `item`."""

    def part(name):
        if table[name].dtype == float:
            return (table[[name]] - table[name].mean()).to_numpy()
        indicators = pd.get_dummies(table[name]).to_numpy(float)
        if name in ("ID", "item"):
            return indicators
        return indicators @ null_space(np.ones((1, indicators.shape[1])))

    def by_row(a, b):
        return np.array([np.kron(*rows) for rows in zip(a, b, strict=True)])

    return reduce(by_row, map(part, term.split(":")))


class Definition:
    """A model's matrices, with a g for each categorical term and a last one for covariates."""

    def __init__(self, table, terms, fixed=0.5, random=1.0, continuous=2**0.5 / 4):
        numeric = [t for t in terms if (table[t.split(":")].dtypes == "float64").any()]
        sets = [[t] for t in terms if t not in numeric] + ([numeric] if numeric else [])
        blocks = [np.hstack([columns_of(table, t) for t in group]) for group in sets]
        self.means = np.hstack(blocks).mean(axis=0)
        self.x = np.hstack(blocks) - self.means
        self.y = (table["y"] - table["y"].mean()).to_numpy()
        owner = np.repeat(range(len(sets)), [block.shape[1] for block in blocks])
        self.precisions = np.array([np.diag(owner == k) for k in range(len(sets))], dtype=float)
        self.scales = [random if {"ID", "item"} & {*s[0].split(":")} else fixed for s in sets]
        if numeric:
            own = self.x @ self.precisions[-1]
            self.precisions[-1], self.scales[-1] = own.T @ own / len(table), continuous

    def given(self, log_g):
        """Return log Bayes factors, posterior precisions, means and residuals at each log g."""
        prior = np.tensordot(np.exp(-log_g), self.precisions, axes=1)
        w = self.x.T @ self.x + prior
        mean = np.linalg.solve(w, self.x.T @ self.y)
        residual = self.y @ self.y - mean @ (self.x.T @ self.y)
        volume = np.linalg.slogdet(prior)[1] - np.linalg.slogdet(w)[1]
        fit = (len(self.y) - 1) * np.log(residual / (self.y @ self.y))
        return (volume - fit) / 2, w, mean, residual

    def grid(self, step, top):
        """Return an even grid of log g, and the log of the prior mass around each point."""
        axes = [np.arange(np.log(r**2) - 5, top, step) for r in self.scales]
        log_g = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(axes))
        densities = invgamma.logpdf(np.exp(log_g), 0.5, scale=np.square(self.scales) / 2) + log_g
        return log_g, (densities + np.log(step)).sum(axis=1)

    def log_bf(self, step=0.5, top=17):
        log_g, log_mass = self.grid(step, top)
        batches = np.array_split(log_g, 1 + len(log_g) // 5000)
        return logsumexp(np.concatenate([self.given(batch)[0] for batch in batches]) + log_mass)
