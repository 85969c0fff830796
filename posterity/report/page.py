"""The report: one HTML file that needs no network and runs no script."""

import re
from base64 import b64encode
from functools import cache
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from posterity.plots.notation import interval_name
from posterity.posterior.documents import Document
from posterity.report import data_grids, findings, flags, prose, result_grids, sections
from posterity.report.changes import change_sentences
from posterity.report.data_summary import SMALLEST_CELL
from posterity.report.gallery import Gallery, figure_file
from posterity.report.methods import methods

_CODE = re.compile(r"`` (.+?) ``|`([^`\n]+)`")
_ESTIMATE = re.compile(r"-?\d[\d.,e+-]{0,20} \[[\d.,e+ -]{1,44}\]")


def render_report(document: Document, gallery: Gallery) -> str:
    """Return the page for a run's results and figures."""
    document = sections.without_group_labels(document)
    summary = document["analysis"]["summary"]
    page = _environment().get_template("report.html")
    return page.render(
        document=document,
        gallery=gallery,
        interval=interval_name(summary["interval"], summary["probability"]),
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("posterity.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"prose": _with_code, "svg_address": _svg_address}
    environment.tests["starting"] = str.startswith
    environment.globals |= {
        "anchor": _anchor,
        "change_sentences": change_sentences,
        "counted": prose.counted,
        "data_grids": data_grids,
        "figure_file": figure_file,
        "findings": findings,
        "flags": flags,
        "methods": methods,
        "result_grids": result_grids,
        "smallest_cell": SMALLEST_CELL,
    }
    return environment


def _with_code(text: str) -> Markup:
    """Escape `text`, set what it has in backticks as code, and keep each estimate on one line."""
    marked = _CODE.sub(lambda found: f"<code>{found[1] or found[2]}</code>", escape(text))
    return Markup(_ESTIMATE.sub(r'<span class="estimate">\g<0></span>', marked))


def _svg_address(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg).decode()}"


def _anchor(section: str, name: str) -> str:
    return f"{section}-{quote(name, safe='')}"
