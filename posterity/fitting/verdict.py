"""What a ranking by elpd does and does not show."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from posterity.errors import listed
from posterity.fitting.refits import MOST_REFITS
from posterity.posterior.documents import Document

_LEAST_DIFFERENCE = 4
_LEAST_ERRORS = 2


@dataclass(frozen=True)
class Verdict:
    """`winner` is None unless the status is decisive."""

    status: Literal["decisive", "inconclusive", "unreliable"]
    winner: str | None
    text: str


def reach_verdict(ranking: Mapping[str, Document]) -> Verdict:
    """Judge models, best first, by their `elpd_diff`, `se_diff`, `high_k` and `ok`."""
    if doubt := _doubt(ranking):
        return Verdict("unreliable", None, f"LOO cannot tell which model predicts best: {doubt}")
    best, *others = ranking
    close = [name for name in others if not _clearly_worse(ranking[name])]
    rival = (close or others)[0]
    lead = f"{abs(ranking[rival]['elpd_diff']):.1f} (SE {ranking[rival]['se_diff']:.1f})"
    if not close:
        return Verdict(
            "decisive",
            best,
            f"`{best}` predicts best: its elpd exceeds that of `{rival}` by {lead}.",
        )
    text = (
        f"The comparison is inconclusive: `{best}` has the highest elpd, but is not clearly better "
        f"than {listed(close)}. Its lead over `{rival}` is {lead}, and a clear one exceeds both "
        f"{_LEAST_DIFFERENCE} and twice its standard error."
    )
    if worse := [name for name in others if name not in close]:
        text += f" It is clearly better than {listed(worse)}."
    return Verdict("inconclusive", None, text)


def _clearly_worse(row: Document) -> bool:
    return bool(-row["elpd_diff"] > max(_LEAST_ERRORS * row["se_diff"], _LEAST_DIFFERENCE))


def _doubt(ranking: Mapping[str, Document]) -> str | None:
    if failed := [name for name, row in ranking.items() if not row["ok"]]:
        return f"the diagnostics failed for {listed(failed)}."
    if many := [name for name, row in ranking.items() if row["high_k"] > MOST_REFITS]:
        return (
            f"in {listed(many)}, more than {MOST_REFITS} observations have too high a Pareto k "
            "to leave out without refitting. A family with heavier tails, or fewer parameters, "
            "may help."
        )
    if left := [name for name, row in ranking.items() if row["high_k"]]:
        return f"an exact refit of {listed(left)} failed its diagnostics."
    return None
