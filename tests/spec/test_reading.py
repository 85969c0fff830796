import pytest

from posterity.errors import InputError
from posterity.spec.analysis import Analysis
from posterity.spec.reading import read_analysis, validated

FULL = """\
name = "trial"
seed = 7
[data]
source = "visits.csv"
query = '''
select * -- formula, type
from source'''
missing = [9999, "n/a"]
[factors.dose]
levels = ["none", "low", "high"]
contrasts = { up = "low ~ none", more = "high ~ low" }
[models.first]
formula = "y ~ dose"
[models.second]
formula = ["y ~ dose", "m ~ dose"]
family = "student"
contrasts.dose = { step = [-1, 0, 1] }
hypotheses.helps = "doseup > 0"
hypotheses.same = "`a>b` = 0"
effects.means = { type = "predictions", by = "dose", at = { week = 1, ok = [true] } }
[anova.scores]
formula = "y ~ dose"
scales = { fixed = 1 }
[sampling]
chains = 2
[summary]
rope = [-0.1, 0.1]
[schedule]
cron = "0 6 * * 1"
timezone = "Europe/Berlin"
alerts = [
  { hypothesis = "second.helps", prob = 0.9 },
  { hypothesis = "second.helps", prob = 0.99, min_n = 200 },
]
"""


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(text, encoding="utf-8"):
        (tmp_path / "a.toml").write_bytes(text.encode(encoding))
        return read_analysis("a.toml")

    return read


def test_short_forms_are_spelt_out(read):
    analysis = read(FULL)
    second = analysis.models["second"]
    assert analysis.data.missing == ("9999", "n/a")
    assert analysis.models["first"].family == ("gaussian",)
    assert second.family == ("student", "student")
    assert second.effects["means"].by == ("dose",)
    assert second.effects["means"].at == {"week": (1.0,), "ok": ("TRUE",)}
    assert analysis.schedule.alerts[0].target == ("second", "helps")


def test_an_analysis_survives_json_with_its_order(read):
    analysis = read(FULL)
    again = validated(Analysis, analysis.model_dump(mode="json"))
    assert again == analysis
    assert list(again.factors["dose"].contrasts) == ["up", "more"]


def test_a_file_from_windows_reads_the_same(read):
    assert read("\ufeff" + FULL.replace("\n", "\r\n")) == read(FULL)


@pytest.mark.parametrize(
    ("old", "new", "line", "key", "fix"),
    [
        ("seed", "sead", 2, "sead", "Did you mean `seed`?"),
        ("seed = 7", "seed = -1", 2, "seed", "greater than or equal to 0"),
        ("seed = 7", "seed = true", 2, "seed", "a number"),
        ("[summary]", "[summery]", 26, "summery", "Did you mean `summary`?"),
        ("source =", "sorce =", 4, "data.sorce", "Did you mean `source`?"),
        ("missing", "encoding = 'ansii'\nmissing", 8, "data.encoding", "cp1252"),
        ("missing", "delimiter = 'tab'\nmissing", 8, "data.delimiter", "one character"),
        ('"high"]', '"low"]', 10, "factors.dose.levels", "`low` more than once"),
        ('more = "high ~ low"', "more = [1, 2]", 11, "factors.dose.contrasts", "one kind"),
        ('formula = ["y ~ dose", "m ~ dose"]', "formula = 3", 15, "models.second.formula", "text"),
        ('formula = ["y', '#["y', 14, "models.second", "`formula` is required"),
        ('"student"', '["student"]', 16, "models.second.family", "2, not 1"),
        ('family = "student"', 'priors.F.L = "flat"', 16, "models.second.priors.F", "dot"),
        ("{ step = [-1, 0, 1] }", '"helmet"', 17, "models.second.contrasts.dose", "`helmert`?"),
        ("[-1, 0, 1]", "[-1, nan]", 17, "models.second.contrasts.dose.step", "finite"),
        ('"predictions"', '"predict"', 20, "models.second.effects.means.type", "`predictions`?"),
        ('"predictions"', '"slopes"', 20, "models.second.effects.means", "need a `variable`"),
        ("fixed = 1", "fixd = 1", 23, "anova.scores.scales.fixd", "`fixed`?"),
        ("chains = 2", "chains = 2000", 25, "sampling.chains", "64"),
        ("chains = 2", "draws = 1e9", 25, "sampling.draws", "100000"),
        ("[-0.1, 0.1]", "[0.1, -0.1]", 27, "summary.rope", "the lower first"),
        ("* * 1", "* * * 1", 29, "schedule.cron", "five fields"),
        ("0 6", "0 25", 29, "schedule.cron", "hour"),
        ("Berlin", "Berln", 30, "schedule.timezone", "`Europe/Berlin`?"),
        ('helps", prob = 0.99', 'help", prob = 0.99', 33, "schedule.alerts.hypothesis", "helps`?"),
        ('helps", prob = 0.99', 'same", prob = 0.99', 33, "schedule.alerts.hypothesis", "inequal"),
        ("[models.first]", '[models."a.b"]', 12, "models.a.b", "letters"),
        ("[models.first]", "[models.Second]", 14, "models.second", "only by case"),
    ],
)
def test_a_mistake_is_refused_with_its_place_and_fix(read, old, new, line, key, fix):
    with pytest.raises(InputError) as refusal:
        read(FULL.replace(old, new, 1))
    assert str(refusal.value).startswith(f"a.toml, line {line}: {key}: ")
    assert fix in str(refusal.value)


@pytest.mark.parametrize(
    ("source", "fix"),
    [
        ("\u201cvisits.csv\u201d", "curly quotes"),
        ('\u00a0"visits.csv"', "no-break"),
        (r'"C:\Users\visits.csv"', "single quotes"),
        ("visits.csv", "needs quotes"),
    ],
)
def test_a_syntax_error_has_its_line_and_fix(read, source, fix):
    with pytest.raises(InputError, match=f"line 4.*{fix}"):
        read(FULL.replace('"visits.csv"', source))


def test_data_given_for_an_analysis_points_to_init(tmp_path):
    (data := tmp_path / "visits.csv").write_text("y,x\n1,2\n")
    with pytest.raises(InputError, match="posterity init"):
        read_analysis(data)


def test_a_file_that_cannot_be_read_is_refused(read):
    with pytest.raises(InputError, match=r"^absent\.toml: No such file"):
        read_analysis("absent.toml")
    with pytest.raises(InputError, match="UTF-8"):
        read(FULL, "utf-16")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#" * 2_000_000, "limit is 1,000,000"),
        ("a = " + "[" * 10_000, "nested too deeply"),
        ("a = " + "1" * 10_000, "not valid TOML"),
        (FULL + "".join(f"[models.m{i}]\nformula = 'y ~ 1'\n" for i in range(500)), "limit is 500"),
        (FULL.replace("doseup", "x" * 20_000), "limit is 10,000"),
        ('name = "a"\ndata.source = "a.csv"', "nothing to fit"),
    ],
    ids=["bytes", "nesting", "digits", "models", "expression", "nothing"],
)
def test_too_much_or_too_little_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
