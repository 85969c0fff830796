"""What can be said of an analysis before anything is fitted."""

from posterity.fitting.description import describe_model
from posterity.gprior.results import describe_anova
from posterity.report.data_summary import describe_data
from posterity.steps.plan import Plan
from posterity.storage.encoding import Document


def describe(plan: Plan) -> Document:
    """Return what `posterity check` shows: the data, and what each model makes of them."""
    anovas = {
        name: {**describe_anova(design), "notes": list(design.notes)}
        for name, design in plan.anovas.items()
    }
    return {
        "name": plan.analysis.name,
        "data": describe_data(plan.table, plan.models, plan.anovas),
        "models": {name: describe_model(model) for name, model in plan.models.items()},
        "anova": anovas,
    }
