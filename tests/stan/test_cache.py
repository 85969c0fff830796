import os
import signal
import subprocess
import sys

import pytest

from drills.bench import cache_without_programs, wait_for
from posterity.errors import PosterityError
from posterity.stan.cache import executable, source_digest

PROGRAM = """\
functions {
  #include parts/outer.stan
}
generated quantities { real answer = outer(); }
"""


@pytest.fixture
def program(tmp_path):
    folder = tmp_path / "my programs"
    (folder / "parts").mkdir(parents=True)
    (folder / "tiny.stan").write_text(PROGRAM)
    (folder / "parts" / "outer.stan").write_text(
        '#include "parts/inner.stan"\nreal outer() { return 6 * inner(); }\n'
    )
    (folder / "parts" / "inner.stan").write_text("real inner() { return 7; }\n")
    return folder / "tiny.stan"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    folder = cache_without_programs(tmp_path / "cache")
    monkeypatch.setenv("POSTERITY_CACHE", str(folder))
    return folder


def test_the_digest_follows_the_content_of_nested_includes_and_nothing_else(program):
    before = source_digest(program)
    program.touch()
    (program.parent / "parts" / "unused.stan").write_text("// Nothing includes this.")
    assert source_digest(program) == before

    (program.parent / "parts" / "inner.stan").write_text("real inner() { return 8; }\n")
    assert source_digest(program) != before


@pytest.mark.slow
def test_a_mistake_in_a_program_is_quoted_and_leaves_no_executable(program, cache):
    program.write_text("model { target += undeclared; }")
    with pytest.raises(PosterityError, match=r"(?s)could not compile tiny\.stan.*undeclared"):
        executable(program)
    assert not list(cache.glob("programs/*/*"))


@pytest.mark.slow
def test_after_a_killed_compile_eight_processes_share_one_build(program, cache, tmp_path):
    code = (
        "import pathlib, sys; from posterity.stan.cache import executable; "
        "print(executable(pathlib.Path(sys.argv[1])))"
    )

    def start():
        return subprocess.Popen(
            [sys.executable, "-c", code, program],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    with start() as killed:
        wait_for(lambda: list(cache.glob("programs/*/*/tiny.hpp")), "the C++ compiler to start")
        os.killpg(killed.pid, signal.SIGKILL)

    paths, messages = zip(*[p.communicate() for p in [start() for _ in range(8)]], strict=True)
    built = executable(program)
    assert set(paths) == {f"{built}\n"}
    assert "".join(messages).count("Compiling") == 1
    assert list(cache.glob("programs/*/*")) == [built]

    output = tmp_path / "draws.csv"
    arguments = ["sample", "num_samples=1", "algorithm=fixed_param", "output", f"file={output}"]
    subprocess.run([built, *arguments], env={}, capture_output=True, check=True)
    draws = [line for line in output.read_text().splitlines() if not line.startswith("#")]
    assert float(draws[-1].split(",")[-1]) == 42
