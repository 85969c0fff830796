"""From model to answer, beside brms and Bambi."""

from dataclasses import dataclass
from statistics import geometric_mean

from matplotlib.figure import Figure

from benchmarks.peers import Timing, time_fit
from benchmarks.tables import DOCS, number, table, targets
from benchmarks.workloads import INSTEVAL, WORKLOADS, Workload


@dataclass(frozen=True)
class Row:
    workload: Workload
    ours: Timing
    brms: Timing
    bambi: Timing

    @property
    def name(self) -> str:
        return self.workload.name + " \N{DAGGER}" * self.workload.held_out

    @property
    def each(self) -> tuple[Timing, ...]:
        return self.ours, self.brms, self.bambi

    @property
    def rates(self) -> list[float]:
        """Effective draws for each second of sampling, ours and brms's."""
        return [timing.ess / timing.sampling for timing in (self.ours, self.brms)]


def measure() -> str:
    time_fit("brms", WORKLOADS[0])  # builds its precompiled header
    rows = [_row(workload) for workload in WORKLOADS]
    _chart(rows).savefig(DOCS / "images" / "speed.svg", metadata={"Date": None})
    versions = ", ".join(f"{k} {v}" for timing in rows[0].each for k, v in timing.versions.items())
    return "\n\n".join([_targets(rows), _answers(rows), _costs(rows), f"Versions: {versions}."])


def measure_large() -> str:
    """Fit InstEval with LOO, and stop brms once it has taken a little over ten times as long."""
    ours = time_fit("posterity", INSTEVAL, loo=True)
    total = ours.answer + ours.loo
    brms = time_fit("brms", INSTEVAL, loo=True, limit=10.3 * total + 10)
    # A process that is stopped reports nothing, so allow it 10 s for loading R and the data.
    theirs = brms.process - 10 if brms.stopped else brms.answer + brms.loo
    bound = "over " if brms.stopped else ""
    times = (
        f"{number(ours.answer)} s to fit, {number(ours.loo)} s for LOO, least ESS {ours.ess:,.0f}"
    )
    ending = "was stopped after" if brms.stopped else "took"
    ratio = f"{bound}{number(theirs / total)}x: brms {ending} {number(theirs)} s"
    return targets(
        [
            (f"Against brms ({times})", ratio, "10x", theirs >= 10 * total),
            ("Peak memory", f"{ours.megabytes:,.0f} MB", "under 2,000 MB", ours.megabytes < 2_000),
        ]
    )


def _row(workload: Workload) -> Row:
    """Ours is the median of three seeds. Bambi's first run warms its compile cache."""
    ours = sorted(
        (time_fit("posterity", workload, seed=s) for s in (1, 2, 3)), key=lambda t: t.answer
    )[1]
    time_fit("bambi", workload, draws=20)
    row = Row(workload, ours, time_fit("brms", workload), time_fit("bambi", workload))
    print(workload.name, *(number(timing.answer) for timing in row.each), flush=True)
    return row


def _targets(rows: list[Row]) -> str:
    measures = [
        ("Model to answer, against brms", [r.brms.answer / r.ours.answer for r in rows], 40, 5),
        ("Model to answer, against Bambi", [r.bambi.answer / r.ours.answer for r in rows], 10, 2),
        ("ESS per second of sampling, against brms", [r.rates[0] / r.rates[1] for r in rows], 5, 1),
    ]
    return targets(
        (f"{what}: {kind}", f"{number(found)}x", f"{target}x", found >= target)
        for what, ratios, mean, least in measures
        for kind, found, target in (
            ("geometric mean", geometric_mean(ratios), mean),
            ("least", min(ratios), least),
        )
    )


def _answers(rows: list[Row]) -> str:
    heading = [
        "Data",
        "Model",
        "Rows",
        "Posterity (s)",
        "brms (s)",
        "Bambi (s)",
        "x brms",
        "x Bambi",
    ]
    return table(
        heading,
        (
            [
                row.name,
                f"`{row.workload.formula}`, {row.workload.family}",
                len(row.workload.table()),
                *(timing.answer for timing in row.each),
                *(peer.answer / row.ours.answer for peer in row.each[1:]),
            ]
            for row in rows
        ),
    )


def _costs(rows: list[Row]) -> str:
    def three(row: Row, field: str) -> str:
        return " / ".join(number(getattr(timing, field)) for timing in row.each)

    heading = [
        "Posterity / brms / Bambi",
        "Whole process (s)",
        "Least bulk ESS",
        "ESS per second",
        "Peak memory (MB)",
    ]
    return table(
        heading,
        (
            [
                r.name,
                three(r, "process"),
                three(r, "ess"),
                " / ".join(map(number, r.rates)),
                three(r, "megabytes"),
            ]
            for r in rows
        ),
    )


def _chart(rows: list[Row]) -> Figure:
    figure = Figure((7, 0.28 * len(rows) + 1.3), layout="constrained")
    axes = figure.subplots()
    styles = [
        ("Posterity", "#0072b2", "o"),
        ("brms", "#d55e00", "s"),
        ("Bambi with nutpie", "#009e73", "^"),
    ]
    for tool, (label, colour, marker) in enumerate(styles):
        axes.scatter(
            [r.each[tool].answer for r in rows],
            [r.name for r in rows],
            c=colour,
            marker=marker,
            label=label,
        )
    axes.set(xscale="log", xlabel="Seconds from model to answer")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure
