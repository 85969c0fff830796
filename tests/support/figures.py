"""Looking at a figure as its reader would."""

from itertools import combinations

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text


def shown_texts(figure):
    """Return the box of each text that is drawn, as (text, box) pairs."""
    renderer = FigureCanvasAgg(figure).get_renderer()
    figure.draw(renderer)
    hidden = set()
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        low, high = sorted(axis.get_view_interval())
        ticks = axis.get_major_ticks(len(axis.get_majorticklocs()))
        hidden |= {tick.label1 for tick in ticks if not low <= tick.get_loc() <= high}
        hidden |= {tick.label1 for tick in axis.majorTicks if tick not in ticks}
    texts = [t for t in figure.findobj(Text) if t.get_visible() and t.get_text()]
    return [(t.get_text(), t.get_window_extent(renderer)) for t in texts if t not in hidden]


def words(figure):
    return [text.replace("\n", " ") for text, _ in shown_texts(figure)]


def assert_legible(figure):
    """No text leaves the figure or lies on another, and every panel has its x axis named."""
    texts = shown_texts(figure)
    page = figure.bbox.padded(1)
    clipped = [
        text for text, box in texts if not (page.contains(*box.p0) and page.contains(*box.p1))
    ]
    assert not clipped, clipped
    overlaps = [
        (a, b) for (a, one), (b, other) in combinations(texts, 2) if one.padded(-1).overlaps(other)
    ]
    assert not overlaps, overlaps
    assert all(axes.get_xlabel() for axes in figure.axes)
