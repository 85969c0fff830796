"""Figures laid out by arithmetic, in inches: a layout engine would draw each one several times."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from io import BytesIO

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from posterity.plots.labels import most_lines, widest, wrapped
from posterity.plots.style import INK, MUTED, RULE, SMALL_FONT_SIZE, SMALL_TEXT, TEXT

WIDTH = 5.6
LINE = 0.165
_MARGIN = 0.1
_RIGHT = 0.25
_KEY_WIDTH = 0.6


class NotebookFigure(Figure):
    """A figure that a notebook shows although pyplot has never seen it."""

    def _repr_png_(self) -> bytes:
        image = BytesIO()
        self.savefig(image, format="png", dpi=120)
        return image.getvalue()


@dataclass(frozen=True)
class Layout:
    """A grid of panels, with a legend above and a note below."""

    x_labels: Sequence[str]
    """One for each panel."""
    y_labels: Sequence[str] = ()
    """One for each of the first panels; the others have none."""
    columns: int = 1
    height: float = 2.4
    """Of one panel."""
    y_ticks: float = 0.5
    """The room for tick labels left of each panel."""
    x_ticks: float = LINE
    """The room for tick labels below each panel."""
    legend: Mapping[str, Artist] = field(default_factory=dict)
    notes: Sequence[str] = ()


def panels(layout: Layout) -> tuple[Figure, list[Axes]]:
    """Return a figure and its labelled, empty panels, row by row."""
    columns = min(layout.columns, len(layout.x_labels))
    y_labels = [wrapped(label, layout.height + 0.3) for label in layout.y_labels]
    left = _MARGIN + most_lines(y_labels) * LINE + layout.y_ticks
    cell_width = (WIDTH - _RIGHT) / columns
    width = cell_width - left
    x_labels = [wrapped(label, width + 0.3, lines=3) for label in layout.x_labels]
    below = layout.x_ticks + most_lines(x_labels) * LINE + 0.25
    cell_height = layout.height + below
    note = wrapped(" ".join(layout.notes), WIDTH + 0.3, lines=6)
    legend = _Legend.of(layout.legend)
    top = _MARGIN + legend.height
    total = top + math.ceil(len(x_labels) / columns) * cell_height + most_lines([note]) * LINE

    figure = NotebookFigure(figsize=(WIDTH, total), facecolor="white", layout="none")
    legend.add_to(figure)
    if note:
        figure.text(_MARGIN / WIDTH, 0.05 / total, note, va="bottom", **SMALL_TEXT).set_color(MUTED)
    made = []
    for index, label in enumerate(x_labels):
        row, column = divmod(index, columns)
        x, y = column * cell_width + left, total - top - row * cell_height - layout.height
        axes = figure.add_axes((x / WIDTH, y / total, width / WIDTH, layout.height / total))
        _style(axes, width, layout.height)
        axes.set_xlabel(label, **TEXT)
        axes.xaxis.set_label_coords(0.5, -(layout.x_ticks + 0.12) / layout.height)
        axes.set_ylabel(y_labels[index] if index < len(y_labels) else "", **TEXT)
        axes.yaxis.set_label_coords(-(layout.y_ticks + 0.03) / width, 0.5)
        made.append(axes)
    return figure, made


def _style(axes: Axes, width: float, height: float) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(RULE)
    axes.tick_params(color=RULE, labelcolor=INK, labelsize=SMALL_FONT_SIZE, length=3)
    for axis, ticks in ((axes.xaxis, width * 1.5), (axes.yaxis, height * 2.2)):
        axis.set_major_locator(MaxNLocator(max(4, round(ticks)), steps=[1, 2, 5, 10]))
        axis.get_offset_text().set_fontsize(SMALL_FONT_SIZE)
    axes.ticklabel_format(useOffset=False, scilimits=(-4, 5))
    # A title with a stated height spares Matplotlib from measuring the whole panel to place it.
    axes.set_title("", y=1)


def without_y_axis(axes: Axes) -> None:
    """Remove the scale from a panel whose heights are only relative."""
    axes.set_yticks([])
    axes.spines["left"].set_visible(False)


@dataclass(frozen=True)
class _Legend:
    keys: list[Artist]
    labels: list[str]
    columns: int

    @classmethod
    def of(cls, entries: Mapping[str, Artist]) -> "_Legend":
        labels = [wrapped(label, WIDTH - 1, lines=1) for label in entries]
        columns = max(1, int((WIDTH - _MARGIN) / (widest(labels) + _KEY_WIDTH)))
        return cls(list(entries.values()), labels, columns)

    @property
    def height(self) -> float:
        return math.ceil(len(self.labels) / self.columns) * 0.2 + 0.12

    def add_to(self, figure: Figure) -> None:
        if not self.labels:
            return
        legend = figure.legend(
            self.keys,
            self.labels,
            loc="upper center",
            ncols=self.columns,
            frameon=False,
            columnspacing=1.4,
            handletextpad=0.5,
            borderaxespad=0.2,
            fontsize=TEXT["fontsize"],
        )
        for text in legend.get_texts():
            text.update(TEXT)
