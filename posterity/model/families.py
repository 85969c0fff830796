"""The table of families, and the text that names one."""

import re
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Literal

from posterity.errors import InputError, listed
from posterity.model import distributions, ordinal
from posterity.model.distributions import Distribution
from posterity.model.links import LINKS

Support = Literal["real", "positive", "count", "binary", "successes", "ordinal"]

_LINKS_BY_SUPPORT = {"real": ["identity"], "positive": ["identity"], "count": ["log"]}


@dataclass(frozen=True)
class Family:
    """A response distribution and its link.

    `extra` names a parameter besides the predictor and sigma, and is a field of `distribution`.
    """

    name: str
    distribution: type[Distribution]
    support: Support
    extra: str | None = None
    link: str = ""

    def __str__(self) -> str:
        return f"{self.name}({self.link})" if self.link in LINKS else self.name

    @property
    def continuous(self) -> bool:
        """Whether it gives a density, and so has a sigma."""
        return self.support in ("real", "positive")

    @property
    def ordinal(self) -> bool:
        return self.support == "ordinal"

    @property
    def cumulative(self) -> bool:
        """Whether its thresholds are ordered."""
        return self.distribution is ordinal.Cumulative

    @property
    def normal(self) -> bool:
        """Whether the response, or its log, is normal around the predictor."""
        return issubclass(self.distribution, distributions.Gaussian)


FAMILIES = {
    family.name: family
    for family in (
        Family("gaussian", distributions.Gaussian, "real"),
        Family("student", distributions.Student, "real", extra="nu"),
        Family("lognormal", distributions.Lognormal, "positive"),
        Family("shifted_lognormal", distributions.Lognormal, "positive", extra="ndt"),
        Family("bernoulli", distributions.Bernoulli, "binary"),
        Family("binomial", distributions.Binomial, "successes"),
        Family("poisson", distributions.Poisson, "count"),
        Family("negbinomial", distributions.NegativeBinomial, "count", extra="shape"),
        Family("cumulative", ordinal.Cumulative, "ordinal"),
        Family("sratio", ordinal.StoppingRatio, "ordinal"),
        Family("cratio", ordinal.ContinuationRatio, "ordinal"),
        Family("acat", ordinal.AdjacentCategory, "ordinal"),
    )
}

_WRITTEN = re.compile(r"(\w+)(?:\((?:link=)?[\"']?(\w*)[\"']?\))?")


def parse_family(text: str) -> Family:
    """Read a family such as `gaussian` or `cumulative(probit)`."""
    written = _WRITTEN.fullmatch("".join(text.split()))
    if not written:
        raise InputError(f"`{text[:80]}` is no family. Write one as `poisson` or `acat(logit)`.")
    name, link = written.groups()
    if name not in FAMILIES:
        choices = ", ".join(f"`{known}`" for known in FAMILIES)
        near = get_close_matches(name.casefold(), FAMILIES, n=1)
        fix = f"Did you mean `{near[0]}`?" if near else f"Choose from {choices}."
        raise InputError(f"There is no family `{name}`. {fix}")
    links = _LINKS_BY_SUPPORT.get(FAMILIES[name].support, list(LINKS))
    if link and link not in links:
        raise InputError(f"The {name} family has no `{link}` link. Choose from {listed(links)}.")
    return replace(FAMILIES[name], link=link or links[0])
