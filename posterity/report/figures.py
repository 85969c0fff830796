"""The report's figures as SVG files. Matplotlib is imported only when one is drawn."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from posterity.posterior.documents import Document

if TYPE_CHECKING:
    from posterity.fitting.fit import Fit

VERSION = 1
"""Part of the key of stored figures. Raise it when they should be drawn anew."""


def model_figures(fit: "Fit", results: Document) -> dict[str, bytes]:
    """Draw a model's figures, none of which holds its name."""
    from posterity.report import drawings

    return drawings.as_files(drawings.of_model(fit, results))


def anova_figures(results: Document) -> dict[str, bytes]:
    """Draw an ANOVA's figures."""
    from posterity.report import drawings

    return drawings.as_files(drawings.of_anova(results))


def run_figures(document: Document, history: Sequence[Document]) -> dict[str, bytes]:
    """Draw the figures that span several models or several runs."""
    from posterity.report import drawings

    return drawings.as_files(drawings.of_run(document, history))
