"""Documents to render, and opening a report in a browser."""

import html
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from posterity.report.data_summary import describe_data
from posterity.spec.analysis import Analysis

_OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def document_of(fits, **more):
    """Return a run's document around some fits, which share a table."""
    models = {name: fit.model for name, fit in fits.items()}
    specs = {name: model.spec for name, model in models.items()}
    created = "2030-01-02T03:04:05+00:00"
    return {
        "run": {"id": "abc", "name": "study", "created": created, "report": "/report.html"},
        "analysis": Analysis(name="study", data={"source": "a.csv"}, models=specs).model_dump(
            mode="json"
        ),
        "data": describe_data(next(iter(models.values())).table, models, {}),
        "models": {name: fit.results() for name, fit in fits.items()},
        "comparisons": {},
        "anova": {},
        "changes": None,
        "look": None,
        "provenance": {
            "created": created,
            "steps": [],
            "versions": dict.fromkeys(["posterity", "python", "cmdstan"], "1.0"),
            **dict.fromkeys(["user", "file", "source", "snapshot", "specification"], "some"),
        },
    } | more


def visible_text(page):
    """Return what a reader sees of a page, on one line."""
    without_tags = re.sub(r"<style>.*?</style>|<[^>]+>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(without_tags).split())


@contextmanager
def chromium():
    found = next(
        filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
    )
    if found is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found, args=_OFFLINE)


def assert_sound_page(browser, path):
    """The page asks for nothing, logs nothing, shows every figure and fits phone and desktop."""
    address, requests, messages = Path(path).as_uri(), [], []
    with browser.new_page() as page:
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: messages.append(message.text))
        page.on("pageerror", lambda error: messages.append(error.message))
        page.goto(address)
        for width in (400, 1_280):
            page.set_viewport_size({"width": width, "height": 800})
            scrolled = page.evaluate("document.documentElement.scrollWidth")
            assert scrolled <= width, f"{scrolled} pixels wide at {width}"
        images = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        dead_links = page.evaluate(
            "[...document.links].filter(a => !document.getElementById(a.hash.slice(1))).length"
        )
    assert [url for url in requests if not url.startswith("data:")] == [address], requests
    assert not messages, messages
    assert not dead_links, dead_links
    assert images, "no figures"
    assert all(images), "a figure does not load"
