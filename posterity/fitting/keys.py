"""The name of a fit: a hash of all that decides its draws."""

from hashlib import sha256

from posterity.model.model import Model
from posterity.spec.settings import SamplingSpec
from posterity.stan.cache import source_digest
from posterity.stan.toolchain import cmdstan_version

# Raise this with any change to the Python side of sampling that changes the draws.
ALGORITHM_VERSION = 1


def fit_key(model: Model, sampling: SamplingSpec, seed: int) -> str:
    """Return a key that the model's name, questions, row order and unused columns do not change."""
    settings = (sampling.model_dump(), seed, source_digest(), cmdstan_version(), ALGORITHM_VERSION)
    return sha256(repr((model.fingerprint(), settings)).encode()).hexdigest()
