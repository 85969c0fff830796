"""Refusing a model's hypotheses and effects before any time goes into fitting it."""

from posterity.errors import located
from posterity.model.model import Model
from posterity.posterior.effects import check_effect
from posterity.posterior.grid import lay_grid
from posterity.posterior.hypotheses import read_hypothesis


def check_questions(model: Model) -> None:
    """Raise InputError for the first hypothesis or effect that the model cannot answer."""
    for name, text in model.spec.hypotheses.items():
        with located(f"hypotheses.{name}"):
            read_hypothesis(model, text)
    for name, effect in model.spec.effects.items():
        with located(f"effects.{name}"):
            check_effect(lay_grid(model, effect), model.rows)
