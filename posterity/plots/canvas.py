"""Figures laid out by arithmetic, in inches: a layout engine would draw each one several times."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from itertools import zip_longest

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from posterity.plots.labels import most_lines, widest, wrapped
from posterity.plots.style import INK, MUTED, RULE, SMALL_FONT_SIZE, SMALL_TEXT, TEXT

WIDTH = 5.6
LINE = 0.165
_MARGIN = 0.1
_RIGHT = 0.25
_KEY_WIDTH = 0.6
_LONGEST_TICK = 6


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
    titles: Sequence[str] = ()
    """Likewise."""
    columns: int = 1
    height: float = 2.4
    """Of one panel."""
    y_ticks: float = 0.58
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
    titles = [wrapped(title, width + 0.3) for title in layout.titles]
    above = most_lines(titles) * LINE
    cell_height = above + layout.height + below
    note = wrapped(" ".join(layout.notes), WIDTH + 0.3, lines=6)
    legend = _Legend.of(layout.legend)
    top = _MARGIN + legend.height
    total = top + math.ceil(len(x_labels) / columns) * cell_height + most_lines([note]) * LINE

    figure = NotebookFigure(figsize=(WIDTH, total), facecolor="white")
    figure.set_layout_engine("none")
    legend.add_to(figure)
    if note:
        figure.text(_MARGIN / WIDTH, 0.05 / total, note, va="bottom", **SMALL_TEXT).set_color(MUTED)
    made = []
    texts = zip_longest(x_labels, y_labels, titles, fillvalue="")
    for index, (x_label, y_label, title) in enumerate(texts):
        row, column = divmod(index, columns)
        x, y = column * cell_width + left, total - top - row * cell_height - above - layout.height
        axes = figure.add_axes((x / WIDTH, y / total, width / WIDTH, layout.height / total))
        _style(axes, width, layout.height)
        axes.set_xlabel(x_label, **TEXT)
        axes.xaxis.set_label_coords(0.5, -(layout.x_ticks + 0.12) / layout.height)
        axes.set_ylabel(y_label, **TEXT)
        # A title with a stated height spares Matplotlib from measuring the panel to place it.
        axes.set_title(title, y=1, pad=4, **TEXT)
        made.append(axes)
    return figure, made


def _style(axes: Axes, width: float, height: float) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(RULE)
    axes.tick_params(color=RULE, labelcolor=INK, labelsize=SMALL_FONT_SIZE, length=3)
    for axis, ticks in ((axes.xaxis, width * 1.5), (axes.yaxis, height * 2.8)):
        axis.set_major_locator(MaxNLocator(max(4, round(ticks)), steps=[1, 2, 5, 10]))
        axis.set_major_formatter(FuncFormatter(lambda value, _: _tick_label(value)))


def _tick_label(value: float) -> str:
    """Write a tick in full, unless it is long and has a shorter form with an exponent."""
    full = f"{value + 0:.12g}"
    short = np.format_float_scientific(value, precision=11, trim="-", exp_digits=1).replace("+", "")
    return min(full, short, key=len) if len(full) > _LONGEST_TICK else full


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
        widths = [widest([label]) + _KEY_WIDTH for label in labels]
        one_row = sum(widths) < WIDTH
        columns = len(labels) if one_row else int(WIDTH / max(widths))
        return cls(list(entries.values()), labels, max(1, columns))

    @property
    def height(self) -> float:
        return math.ceil(len(self.labels) / self.columns) * 0.2 + 0.12

    def add_to(self, figure: Figure) -> None:
        if not self.labels:
            return
        # Matplotlib fills a legend column by column, but it is read row by row.
        order = sorted(range(len(self.labels)), key=lambda index: index % self.columns)
        legend = figure.legend(
            [self.keys[index] for index in order],
            [self.labels[index] for index in order],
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
