"""The page and the terminal's summary, from fits whose draws are given."""

import copy
import csv
import io
import math
from base64 import b64encode

import numpy as np
import pytest

from posterity.cli.summary import print_summary
from posterity.cli.terminal import console
from posterity.report.figures import model_figures, run_figures
from posterity.report.findings import cautions, evidence, findings
from posterity.report.gallery import Gallery
from posterity.report.methods import methods
from posterity.report.page import render_report
from posterity.report.tables import csv_tables
from posterity.steps.changes import changes_between
from tests.support.known_fits import known_fit, study
from tests.support.reports import assert_sound_page, chromium, document_of, visible_text

LEVELS = {"a": "<script>alert(1)</script>", "b": "=1+1", "c": "x" * 150}
TABLE = study().replace({"g": LEVELS}).assign(id=lambda rows: "SECRET" + rows["id"])
NOISE = np.random.default_rng(2).normal(0, 0.1, 2_000)


@pytest.fixture(scope="module")
def fit():
    return known_fit(
        "y ~ g + x + (1 | id)",
        TABLE,
        {"b_x": 0.7 + NOISE},
        hypotheses={"doubles": "exp(x) > 2", "person": "`r_id[SECRETp1,Intercept]` > 0"},
        effects={
            "people": {"type": "predictions", "by": "id"},
            "gaps": {"type": "comparisons", "variable": "g"},
        },
    )


@pytest.fixture(scope="module")
def original(fit):
    return document_of({"main": fit})


@pytest.fixture
def document(original):
    return copy.deepcopy(original)


def text_of(document):
    return visible_text(render_report(document, Gallery()))


def test_a_hypothesis_is_reported_on_its_own_scale(document):
    ratio = np.exp(0.7 + NOISE)
    lower, upper = np.quantile(ratio, [0.025, 0.975])
    assert (
        f"The probability that exp(x) > 2 is {(ratio > 2).mean():.0%}. "
        f"exp(x) is estimated at {ratio.mean():.2f} [{lower:.2f}, {upper:.2f}]."
    ) in text_of(document)


def test_levels_stay_text(document):
    page = render_report(document, Gallery())
    assert "<script" not in page
    assert LEVELS["a"] in visible_text(page)


def test_no_group_is_named_even_by_what_changed(document):
    document["provenance"]["values"] = "new"
    before = copy.deepcopy(document)
    before["analysis"]["data"]["query"] = "select * from source where id != 'SECRETp1'"
    document["analysis"]["data"]["query"] = "select * from source where id != 'SECRETp2'"
    document["provenance"]["source"] = ["SECRETp1.csv", "SECRETp2.csv"]
    for rows in before["models"]["main"]["effects"].values():
        rows[0]["mean"] += 10
    document["changes"] = changes_between(before, document)
    page = render_report(document, Gallery())
    assert "SECRET" not in page
    for said in ("data.query changed.", "In main, gaps (", "single groups: person, people."):
        assert said in visible_text(page)


def test_a_failed_diagnostic_stands_beside_every_number_that_it_spoils(document):
    model = document["models"]["main"]
    model["diagnostics"]["ok"], model["parameters"]["b_x"]["rhat"] = False, 1.2
    model["warnings"] = ["The chains disagree."]
    (topic,) = findings(document)
    assert all(finding.flag.startswith("Unreliable") for finding in topic.findings)
    text = text_of(document)
    assert text.index("The chains disagree.") < text.index("The probability that")
    assert "] Unreliable: R-hat 1.200" in text
    assert "passed its diagnostics" not in text
    model["sensitivity"]["notes"] = []
    assert "Power-scaling found none" not in text_of(document)
    assert "diagnostics failed for `main`" in methods(document).text


def test_a_failed_model_is_named_first_and_the_others_are_reported(document, capsys):
    document["models"]["broken"] = {"error": "The sampler <crashed>."}
    assert "broken" in [topic.name for topic in cautions(document)]
    print_summary(document, console())
    for text in (text_of(document), capsys.readouterr().out):
        assert "The sampler <crashed>." in text
        assert "The probability that" in text
    del document["models"]["main"]
    assert "every analysis failed" in text_of(document)


def test_figures_that_failed_the_run_are_explained(document, capsys):
    document["provenance"]["steps"] = [{"step": "figures", "subject": "main", "error": "No ink."}]
    print_summary(document, console())
    for text in (text_of(document), capsys.readouterr().out):
        assert "Its figures could not be drawn. No ink." in text


def test_a_coefficient_called_inf_is_not_taken_for_a_number():
    table, values = study().rename(columns={"w": "inf"}), {"b_x": 3 + NOISE, "b_inf": 1 + NOISE / 2}
    fit = known_fit("y ~ x + inf", table, values, hypotheses={"more": "x > inf"})
    assert "x minus inf is 2.00" in text_of(document_of({"main": fit}))


def test_a_scheduled_report_gives_the_number_of_the_look(document):
    assert "This is look 3 " in text_of(document | {"look": 3})


@pytest.mark.parametrize(
    ("factor", "words"),
    [
        (2, "only inconclusive evidence for A over B (Bayes factor 2.00)"),
        (1 / 5, "moderate evidence for B over A (Bayes factor 5.00)"),
        (50, "very strong evidence for A over B (Bayes factor 50.0)"),
    ],
)
def test_evidence_is_worded_the_larger_way_up(factor, words):
    assert evidence(math.log(factor), 0.001, "A", "B") == words


def test_the_methods_cite_only_what_was_done(document):
    authors = [entry.split(",")[0] for entry in methods(document).references]
    assert authors == ["Carpenter", "Hoffman", "Kallioinen", "Vehtari"]


def test_the_methods_say_when_a_comparison_rests_on_fewer_rows(document):
    note = "The comparison rests on the 50 observations in common."
    assert note in methods(document | {"comparisons": {"y": {"notes": [note]}}}).text


@pytest.mark.parametrize(("last", "claimed"), [(-9.0, True), (None, False)])
def test_no_model_is_said_to_trail_without_its_marginal_likelihood(document, last, claimed):
    factors = {"a": 0.0, "b": -2.0, "c": -5.0, "d": last}
    models = {n: {"ok": True, "log_bf": bf, "log_bf_error": 0.01} for n, bf in factors.items()}
    comparison = {"models": models, "verdict": "", "notes": [], "bayes_factor_reference": "a"}
    said = findings(document | {"comparisons": {"y": comparison}})[0].findings[1].text
    assert "evidence for `a` over `b`" in said
    assert ("No other model comes closer." in said) == claimed


def test_csv_tables_are_unrounded_and_run_no_formula(document):
    tables = {n: list(csv.DictReader(io.StringIO(t))) for n, t in csv_tables(document).items()}
    slope = next(row for row in tables["parameters.csv"] if row["parameter"] == "b_x")
    assert float(slope["mean"]) == pytest.approx(0.7 + NOISE.mean(), rel=1e-12)
    cells = {cell for rows in tables.values() for row in rows for cell in row.values()}
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]


def test_figure_files_are_distinct_and_stay_in_their_folder():
    names = ["a.b", "a/b", "a b", "..", "a" * 100 + "1", "a" * 100 + "2"]
    files = Gallery(models={name: {"traces.svg": b""} for name in names}).files()
    assert len(files) == len(names)
    assert not [name for name in files if "/" in name or ".." in name]


def test_the_history_is_drawn_from_the_second_run_on(document):
    run = {"estimates": {"main": {"b_x": {"mean": 1, "lower": 0, "upper": 2}}}}
    assert "history.svg" not in run_figures(document, [run])
    assert b"b_x (main)" in run_figures(document, [run, run])["history.svg"]


def test_the_history_leaves_out_a_hypothesis_about_one_group(document):
    estimates = {name: {"mean": 1, "lower": 0, "upper": 2} for name in ("person", "doubles")}
    drawn = run_figures(document, [{"estimates": {"main": estimates}}] * 2)["history.svg"]
    assert b"doubles" in drawn
    assert b"person" not in drawn


def test_no_figure_in_the_page_names_a_group(fit, document):
    drawn = model_figures(fit, document["models"]["main"])
    assert [name for name, svg in drawn.items() if b"SECRET" in svg] == ["effect.people.svg"]
    page = render_report(document, Gallery(models={"main": drawn}))
    assert b64encode(drawn["effect.gaps.svg"]).decode() in page
    assert b64encode(drawn["effect.people.svg"]).decode() not in page


@pytest.mark.slow
def test_a_large_report_with_awkward_names_fits_a_phone(fit, tmp_path):
    table = study(1_000).assign(item=np.arange(1_000) % 200, score=np.arange(1_000))
    large = {
        "wide": known_fit("y ~ factor(item)", table, size=400),
        "categories": known_fit("score ~ g", table, size=400, family="cumulative"),
    }
    document = document_of({"main": fit})
    for name, other in large.items():
        part = document_of({name: other})
        document["models"] |= part["models"]
        document["analysis"]["models"] |= part["analysis"]["models"]
    drawn = {n: model_figures(f, document["models"][n]) for n, f in {"main": fit, **large}.items()}
    document["models"] |= {f"copy {n}": document["models"]["main"] for n in range(17)}
    page = render_report(document, Gallery(run_figures(document, []), drawn))
    assert "The 999 thresholds are not listed." in page
    assert "Showing 8 of 20 models" in page
    assert len(page) < 3_000_000
    (tmp_path / "report.html").write_text(page)
    with chromium() as browser:
        assert_sound_page(browser, tmp_path / "report.html")
