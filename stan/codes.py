"""The codes that tell the Stan program what to fit. functions/codes.stan has the same ones."""

from enum import IntEnum

FamilyCode = IntEnum(
    "FamilyCode",
    "NORMAL STUDENT SHIFTED_LOGNORMAL BINOMIAL POISSON NEGBINOMIAL CUMULATIVE SRATIO CRATIO ACAT",
)
LinkCode = IntEnum("LinkCode", "IDENTITY LOG LOGIT PROBIT CLOGLOG")
PriorCode = IntEnum(
    "PriorCode",
    "FLAT NORMAL STUDENT_T CAUCHY LOGISTIC UNIFORM EXPONENTIAL GAMMA INV_GAMMA LOGNORMAL BETA",
)

_SAME_LIKELIHOOD = {"gaussian": "normal", "lognormal": "normal", "bernoulli": "binomial"}


def family_code(name: str) -> FamilyCode:
    return FamilyCode[_SAME_LIKELIHOOD.get(name, name).upper()]
