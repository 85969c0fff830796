"""Every worked example runs, finds what was simulated, and has a sound report."""

import shutil
from importlib.resources import files
from pathlib import Path

import pytest

import posterity
from posterity.examples.simulate import EXAMPLES, write_data
from tests.support.reports import assert_sound_page, chromium, visible_text
from tests.support.study import start

FOLDER = Path(str(files("posterity.examples")))
NAMES = [example.__name__ for example in EXAMPLES]

# What the simulation put in: the example, the model, the hypothesis and its left minus right.
TRUTHS = [
    ("contrasts", "planned", "any_dose_helps", 6.5),
    ("slopes", "moderation", "motivation_matters", 0.8),
    ("mediation", "paths", "indirect", 2.4),
    ("oneway", "two_means", "fertiliser_helps", 1.1),
    ("trial", "partial", "fewer_deaths", 0),
]
FIGURES = {
    "contrasts": ["elpd.recall", "coefficients.recall gaussian", "model.steps.means.recall"],
    "slopes": [f"model.moderation.{k}.simple_slopes" for k in ("simple_slopes", "johnson_neyman")],
    "mediation": ["model.paths.predictive.sleep", "model.paths.violins.mood"],
    "oneway": ["anova.fertiliser.robustness", "model.one_mean.prior_predictive.harvest"],
    "repeated": ["anova.within.models", "anova.within.effects", "model.multilevel.traces"],
    "trial": ["model.partial.effect.difference", "model.partial.means.outcome"],
    "visits": ["model.course.densities", "model.course.priors", "model.course.effect.gain"],
}


def test_the_script_makes_the_bundled_data(tmp_path):
    write_data(tmp_path)
    assert sorted(path.stem for path in FOLDER.glob("*.toml")) == sorted(NAMES)
    for name in NAMES:
        assert (tmp_path / f"{name}.csv").read_text() == (FOLDER / f"{name}.csv").read_text()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A folder where all examples ran, in one process so that Prefect starts once."""
    folder = tmp_path_factory.mktemp("examples")
    for path in [*FOLDER.glob("*.toml"), *FOLDER.glob("*.csv")]:
        shutil.copy(path, folder)
    with start(folder, "run", *(f"{name}.toml" for name in NAMES)) as process:
        output, errors = process.communicate()
    assert process.returncode == 0, errors
    assert output.count("\nReport: ") == len(NAMES)
    assert "\x1b" not in output + errors
    return folder


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def results(folder, name):
    return posterity.load(f"{name}@latest", store=folder / ".posterity")


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_the_report_is_sound_and_has_its_figures(folder, browser, name):
    report = Path(results(folder, name).report)
    assert_sound_page(browser, report)
    assert set(FIGURES[name]) <= {path.stem for path in report.with_name("figures").iterdir()}
    assert (report.with_name("tables") / "parameters.csv").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "model", "hypothesis", "truth"), TRUTHS)
def test_the_simulated_effect_is_found(folder, name, model, hypothesis, truth):
    found = results(folder, name).document["models"][model]["hypotheses"][hypothesis]
    assert abs(found["mean"] - truth) < 3 * found["sd"]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "participant"), [("repeated", "S001"), ("visits", "V001")])
def test_no_participant_is_named(folder, name, participant):
    assert participant in (folder / f"{name}.csv").read_text()
    assert participant not in visible_text(Path(results(folder, name).report).read_text())


@pytest.mark.slow
def test_check_shows_codings_meanings_priors_and_anovas(folder):
    with start(folder, "check", "repeated.toml") as process:
        shown = " ".join(process.communicate()[0].split())
    for text in (
        "participant group 0 24 groups",
        "Contrast matrix invalid_vs_valid valid -1/2 invalid 1/2",
        "b_cueinvalid_vs_valid mean(invalid) - mean(valid)",
        "normal(0, 50) stated",
        "ANOVA within",
    ):
        assert text in shown
