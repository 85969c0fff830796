"""Numbers as text, with no more digits than their Monte Carlo error supports."""

import math
from collections.abc import Sequence
from decimal import ROUND_DOWN, Context

from posterity.plots.notation import power_of_ten
from posterity.posterior.documents import Document

UNDEFINED = "n/a"
_MOST_DECIMALS = 6
_LARGEST_PLAIN = 1e10
_ROUNDING_NOISE = 1e-14


def rounded(value: float | None, error: float | None) -> str:
    """Round `value` so that its last digit's unit is from one to ten times `error`."""
    if value is None:
        return UNDEFINED
    if not error or error < abs(value) * _ROUNDING_NOISE:
        return significant(value)
    decimals = math.floor(-math.log10(error))
    value = round(value, decimals) + 0.0
    if decimals <= _MOST_DECIMALS and abs(value) < _LARGEST_PLAIN:
        return f"{value:,.{max(decimals, 0)}f}"
    if value == 0:
        return "0"
    return f"{value:.{max(0, decimals + math.floor(math.log10(abs(value))))}e}"


def significant(value: float | None, digits: int = 3) -> str:
    """Round a number that has no Monte Carlo error."""
    if not value:
        return UNDEFINED if value is None else "0"
    magnitude = math.floor(math.log10(abs(float(f"{value:.{digits}g}"))))
    return rounded(value, 0.5 * 10.0 ** (magnitude - digits + 1))


def lower_bound(value: float) -> str:
    """Round a positive bound down to two digits, so that it stays true."""
    return significant(float(Context(prec=2, rounding=ROUND_DOWN).create_decimal(value)), 2)


def fixed(value: float | None, decimals: int) -> str:
    """Round to a stated number of decimals."""
    return rounded(value, 0.5 * 10.0**-decimals)


def summary_number(summary: Document, key: str) -> str:
    """Round one of a summary's numbers by that summary's Monte Carlo error."""
    # A fit that barely moved has an error near its SD, which would round its interval away.
    errors = [summary.get("mcse"), (summary.get("sd") or 0) / 20]
    return rounded(summary[key], min((error for error in errors if error), default=None))


def with_like_digits(summaries: Sequence[Document]) -> list[Document]:
    """Give summaries whose errors are near the largest one that error, so that they round alike."""
    largest = max(summary["mcse"] or 0 for summary in summaries)
    return [s | {"mcse": largest} if 3 * (s["mcse"] or 0) > largest else s for s in summaries]


def interval(summary: Document) -> str:
    """Return the interval as in "[0.3, 2.1]"."""
    return f"[{summary_number(summary, 'lower')}, {summary_number(summary, 'upper')}]"


def estimate(summary: Document) -> str:
    """Return the mean and interval as in "1.2 [0.3, 2.1]"."""
    return f"{summary_number(summary, 'mean')} {interval(summary)}"


def ratio_estimate(ratio: Document, coefficient: Document) -> str:
    """Return a ratio's median and interval. The coefficient's error is their relative error."""
    relative = min(coefficient["mcse"] or 0.05, 0.05)
    ends = [ratio[key] for key in ("median", "lower", "upper")]
    # Ends near the median are rounded like it.
    sizes = [ends[0] if end and ends[0] and 1 / 3 < end / ends[0] < 3 else end or 0 for end in ends]
    median, lower, upper = map(rounded, ends, (relative * size for size in sizes))
    return f"{median} [{lower}, {upper}]"


def probability(share: float | None) -> str:
    """Return a share of draws as a percentage. Draws can never show certainty."""
    if share is None:
        return UNDEFINED
    if not 0.001 <= share <= 0.999:
        return "> 99.9%" if share > 0.5 else "< 0.1%"
    return f"{share:.0%}" if 0.01 <= share <= 0.99 else f"{share:.1%}"


def rope_share(share: float) -> str:
    """Return an interval's share in the ROPE. Readers act on 0% and 100%, so both are exact."""
    if 0 < share < 0.01:
        return "< 1%"
    return "> 99%" if 0.99 < share < 1 else f"{share:.0%}"


def percent_error(error: float | None) -> str:
    """Return a proportional error as in "±2.5%"."""
    if error is None:
        return UNDEFINED
    return "< 0.1%" if error < 0.001 else f"±{significant(100 * error, 2)}%"


def bayes_factor(log_bf: float | None, error: float | None = None) -> str:
    """Return exp(`log_bf`), however large, with the digits that its proportional error allows."""
    if log_bf is None:
        return UNDEFINED
    relative = min(max(error or 0, 0.001), 0.09)
    power, fraction = divmod(log_bf / math.log(10), 1)
    if -3 <= power <= 4:
        return "1" if log_bf == 0 else rounded(math.exp(log_bf), relative * math.exp(log_bf))
    mantissa = rounded(10**fraction, max(relative * 10**fraction, 0.05))
    if float(mantissa) >= 10:
        mantissa, power = "1", power + 1
    return f"{mantissa} \N{MULTIPLICATION SIGN} {power_of_ten(int(power))}"


def effective_size(ess: float | None) -> str:
    """Round an effective sample size down, so that one under a threshold never reaches it."""
    return UNDEFINED if ess is None else f"{math.floor(ess):,}"


def p_value(p: float | None) -> str:
    """Return a p value as journals print it."""
    return "< 0.001" if p is not None and p < 0.001 else fixed(p, 3)
