"""An ANOVA, checked and reduced to what its results depend on. Importing this is cheap."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import accumulate

from posterity.data.rows import Rows, complete_rows
from posterity.data.table import Needs, Table
from posterity.design.formula import parse_formula
from posterity.design.levels import is_factor
from posterity.errors import listed
from posterity.gprior import checks
from posterity.gprior.columns import Cells
from posterity.gprior.products import Products, cross_products
from posterity.gprior.space import Terms, model_space
from posterity.gprior.terms import checked_response, read_cells, read_terms
from posterity.spec.models import AnovaSpec

_ALGORITHM_VERSION = 1
_BALANCED_ERROR, _UNBALANCED_ERROR = 0.001, 0.005
_MOST_RANDOM_EFFECTS = 10_000  # in the draws, where each takes 32 kB


@dataclass(frozen=True, eq=False)
class AnovaDesign:
    """The terms, models and cross-products of one ANOVA."""

    spec: AnovaSpec
    rows: Rows
    response: str
    terms: Terms
    random: Terms
    models: tuple[Terms, ...]
    cells: Cells
    products: Products
    aliased: Terms
    """The fixed terms that share a direction, as those around an empty cell do."""
    unexplained: float
    """The share of the response's sum of squares that the full model leaves."""

    @property
    def variables(self) -> tuple[str, ...]:
        """The fixed factors and the covariates."""
        return tuple(dict.fromkeys(name for term in self.terms for name in term.variables))

    @property
    def factors(self) -> dict[str, tuple[str, ...]]:
        """The observed levels of each fixed factor."""
        known = self.cells.factors
        return {name: known[name].levels for name in self.variables if name in known}

    @property
    def covariates(self) -> tuple[str, ...]:
        return tuple(self.cells.covariates)

    @cached_property
    def balanced(self) -> bool:
        return checks.is_balanced(self.cells, self.terms + self.random)

    @property
    def error_bound(self) -> float:
        """The proportional error within which each Bayes factor is to be found."""
        return _BALANCED_ERROR if self.balanced else _UNBALANCED_ERROR

    @property
    def drawn_random(self) -> Terms:
        """The random terms whose effects are in the draws: the first ones, as many as fit."""
        cells = self.cells
        sizes = (cells.size(t) // cells.width(t) * len(cells.basis(t)) for t in self.random)
        return self.random[: sum(total <= _MOST_RANDOM_EFFECTS for total in accumulate(sizes))]

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """What a reader should know of the design. No note names a group."""
        notes = [
            f"No row has {listed(unused)} in `{name}`, so the ANOVA has only the other levels."
            for name in self.factors
            if (unused := self._unused_levels(name))
        ]
        if self.aliased:
            notes.append(
                f"The data cannot tell {listed(term.name for term in self.aliased)} fully apart, "
                "as when a cell is empty. The prior decides how they divide what they share."
            )
        if slopes := list(checks.absent_slopes(self.cells, self.terms, self.random)):
            notes.append(
                f"Add `{' + '.join(f'(1 | {term.name})' for term in slopes)}` to the formula. "
                "Without these random slopes, every group is assumed to have the same effects, "
                "which can overstate the evidence for them (van den Bergh et al. 2023)."
            )
        if undrawn := self.random[len(self.drawn_random) :]:
            notes.append(
                f"The draws hold at most {_MOST_RANDOM_EFFECTS:,} random effects, so those of "
                f"{listed(term.name for term in undrawn)} are in every model but not in the draws."
            )
        return tuple(notes)

    def fingerprint(self) -> str:
        """Return a hash of all that decides the results, whatever the order of the rows."""
        cells, rows = self.cells, self.rows
        labels = {name: factor.levels for name, factor in cells.factors.items()}
        told = (self.spec.model_dump_json(), labels, rows.dropped, rows.missing, self.notes)
        moments = (cells.scatter, cells.centre, cells.spread)
        digest = sha256(repr((_ALGORITHM_VERSION, told, moments)).encode())
        codes = (factor.codes for factor in cells.factors.values())
        for array in (cells.weights, cells.means, *codes, *cells.covariates.values()):
            digest.update(array.tobytes())
        return digest.hexdigest()

    def _unused_levels(self, name: str) -> list[str]:
        column = self.rows.cells.get(name)
        if column is None or not is_factor(column):
            return []
        observed = set(self.factors[name])
        return [level for level in column.cat.categories if level not in observed]


def anova_needs(spec: AnovaSpec) -> Needs:
    """Return the columns that the ANOVA uses."""
    return parse_formula(spec.formula).needs


def build_anova(spec: AnovaSpec, table: Table) -> AnovaDesign:
    """Reduce the table to what the ANOVA needs, refusing every mistake in its formula or data."""
    formula = parse_formula(spec.formula)
    response = checked_response(formula)
    rows = complete_rows(table, formula.needs.columns)
    terms, random = read_terms(formula, rows)
    models = model_space(terms, spec.models)
    cells = read_cells(formula, response, random, rows)
    checks.check_variables(cells, terms, random)
    products = cross_products(cells, terms, random)
    aliased = checks.confounded_terms(products, terms)
    unexplained = checks.unexplained_share(cells, products, terms, random)
    return AnovaDesign(
        spec, rows, response.name, terms, random, models, cells, products, aliased, unexplained
    )
