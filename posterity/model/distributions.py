"""The continuous and count families: each one's likelihood, expectation and random draw."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import scipy

from posterity.arrays import Floats
from posterity.model.links import Link, log1p_exp

_LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)
_LARGEST_RATE = 1e18  # NumPy draws no larger count; only a vague prior's draws come near it


@dataclass(frozen=True, eq=False)
class Distribution(ABC):
    """The response's distribution in n rows under S draws. Every array broadcasts to (S, n)."""

    eta: Floats

    @abstractmethod
    def log_density(self, y: Floats) -> Floats:
        """Return the log density or mass of each row's value, on the response's own scale."""

    @abstractmethod
    def mean(self) -> Floats:
        """Return the expected value."""

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> Floats:
        """Return one random value for each draw and row."""


@dataclass(frozen=True, eq=False)
class Gaussian(Distribution):
    sigma: Floats

    def residuals(self, y: Floats) -> Floats:
        """Return the part of `y` that is normal around 0."""
        return y - self.eta

    def log_density(self, y: Floats) -> Floats:
        squares: Floats = np.square(self.residuals(y) / self.sigma)
        squares *= -0.5
        squares -= np.log(self.sigma) + _LOG_ROOT_TWO_PI
        return squares

    def mean(self) -> Floats:
        return self.eta

    def draw(self, rng: np.random.Generator) -> Floats:
        return rng.normal(self.eta, self.sigma)


@dataclass(frozen=True, eq=False)
class Student(Distribution):
    sigma: Floats
    nu: Floats

    def log_density(self, y: Floats) -> Floats:
        constant = scipy.special.betaln(0.5, self.nu / 2) + np.log(self.sigma * np.sqrt(self.nu))
        kernel = np.log1p(np.square((y - self.eta) / self.sigma) / self.nu)
        density: Floats = -(self.nu + 1) / 2 * kernel - constant
        return density

    def mean(self) -> Floats:
        return self.eta

    def draw(self, rng: np.random.Generator) -> Floats:
        return self.eta + self.sigma * rng.standard_t(self.nu, self.eta.shape)


@dataclass(frozen=True, eq=False)
class Lognormal(Gaussian):
    """A lognormal, shifted up by `ndt`."""

    ndt: Floats | float = 0.0

    def residuals(self, y: Floats) -> Floats:
        return np.log(y - self.ndt) - self.eta

    def log_density(self, y: Floats) -> Floats:
        density: Floats = super().log_density(y) - np.log(y - self.ndt)
        return density

    def mean(self) -> Floats:
        return np.exp(self.eta + self.sigma**2 / 2) + self.ndt

    def draw(self, rng: np.random.Generator) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(super().draw(rng)) + self.ndt


@dataclass(frozen=True, eq=False)
class Bernoulli(Distribution):
    link: Link

    def log_density(self, y: Floats) -> Floats:
        density, success = np.empty_like(self.eta), y == 1
        density[:, success] = self.link.log_below(self.eta[:, success])
        density[:, ~success] = self.link.log_above(self.eta[:, ~success])
        return density

    def mean(self) -> Floats:
        return self.link.cdf(self.eta)

    def draw(self, rng: np.random.Generator) -> Floats:
        return (rng.random(self.eta.shape) < self.mean()).astype(float)


@dataclass(frozen=True, eq=False)
class Binomial(Distribution):
    link: Link
    trials: Floats

    def log_density(self, y: Floats) -> Floats:
        failures = self.trials - y
        orders = -np.log1p(self.trials) - scipy.special.betaln(y + 1, failures + 1)
        failed = failures * np.where(failures > 0, self.link.log_above(self.eta), 0)
        density: Floats = orders + y * self.link.log_below(self.eta) + failed
        return density

    def mean(self) -> Floats:
        return self.trials * self.link.cdf(self.eta)

    def draw(self, rng: np.random.Generator) -> Floats:
        return rng.binomial(self.trials.astype(int), self.link.cdf(self.eta)).astype(float)


@dataclass(frozen=True, eq=False)
class Poisson(Distribution):
    def log_density(self, y: Floats) -> Floats:
        density: Floats = y * self.eta - np.exp(self.eta) - scipy.special.gammaln(y + 1)
        return density

    def mean(self) -> Floats:
        return np.exp(self.eta)

    def draw(self, rng: np.random.Generator) -> Floats:
        return _counts(self.eta, rng)


@dataclass(frozen=True, eq=False)
class NegativeBinomial(Distribution):
    shape: Floats

    def log_density(self, y: Floats) -> Floats:
        counts, place = np.unique(y, return_inverse=True)
        orders = -np.log(counts + self.shape) - scipy.special.betaln(counts + 1, self.shape)
        log_odds = self.eta - np.log(self.shape)
        density: Floats = y * log_odds - (y + self.shape) * log1p_exp(log_odds) + orders[:, place]
        return density

    def mean(self) -> Floats:
        return np.exp(self.eta)

    def draw(self, rng: np.random.Generator) -> Floats:
        frailty = rng.gamma(self.shape, 1 / self.shape, self.eta.shape)
        with np.errstate(divide="ignore"):
            return _counts(self.eta + np.log(frailty), rng)


def _counts(log_rate: Floats, rng: np.random.Generator) -> Floats:
    return rng.poisson(np.exp(np.minimum(log_rate, np.log(_LARGEST_RATE)))).astype(float)
