"""The manual's examples run, and its links lead somewhere."""

import contextlib
import re
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from posterity.cli.main import posterity

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


@pytest.fixture
def beside_the_examples(tmp_path):
    shutil.copytree(
        ROOT / "examples", tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.py")
    )
    with contextlib.chdir(tmp_path):
        yield


@pytest.mark.slow
@pytest.mark.filterwarnings("error:The fit failed")
@pytest.mark.usefixtures("beside_the_examples")
@pytest.mark.parametrize("page", pages_with("python"))
def test_python_examples_run(page):
    namespace = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)


@pytest.mark.usefixtures("beside_the_examples")
@pytest.mark.parametrize(
    "page", [p for p in pages_with("toml") if "```toml\nname =" in p.values[0].read_text()]
)
def test_analysis_files_pass_check(page):
    for block in blocks(page, "toml"):
        if block.startswith("name ="):
            Path("shown.toml").write_text(block)
            result = CliRunner().invoke(posterity, ["check", "shown.toml"])
            assert result.exit_code == 0, result.output


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [
        page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme
    ] == []
