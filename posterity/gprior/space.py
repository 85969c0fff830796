"""Which models an ANOVA compares."""

from collections.abc import Sequence

from posterity.errors import InputError
from posterity.gprior.columns import Term
from posterity.limits import ANOVA_MODELS

Terms = tuple[Term, ...]
"""A model, named by its fixed terms in the formula's order. The null model has none."""


def model_space(terms: Sequence[Term], kind: str) -> tuple[Terms, ...]:
    """Return the models other than the null. In `terms`, margins come before their interactions."""
    if kind == "bottom":
        return tuple((term,) for term in terms)
    if kind == "top":
        lacking = (tuple(other for other in terms if other != term) for term in terms)
        return (*filter(None, lacking), tuple(terms))
    # Each model is a set of bits. Their number only grows, so a huge space is refused early.
    models = [0]
    for position, term in enumerate(terms):
        earlier = terms[:position] if kind == "withmain" else ()
        margins = sum(1 << at for at, other in enumerate(earlier) if term.contains(other))
        models += [model | 1 << position for model in models if model & margins == margins]
        if len(models) - 1 > ANOVA_MODELS.most:
            raise InputError(
                f'With {len(terms):,} terms, `models = "{kind}"` makes more than '
                f"{ANOVA_MODELS.most:,} models, which is the limit. {ANOVA_MODELS.fix}"
            )
    return tuple(
        tuple(term for at, term in enumerate(terms) if model >> at & 1)
        for model in sorted(models[1:], key=int.bit_count)
    )
