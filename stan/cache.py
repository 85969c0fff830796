"""Compile each Stan program once, into the per-user cache."""

import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from filelock import FileLock

from posterity.errors import PosterityError
from posterity.stan.toolchain import Toolchain, build_directory, cmdstan

PROGRAM = Path(__file__).with_name("regression.stan")

# make's own STAN_NO_RANGE_CHECKS switch would also rebuild CmdStan's main object, inside an
# installation that may be read-only. An empty STAN_TARGETS keeps dependency files out of it too.
FLAGS = (
    "O=3",
    "CXXFLAGS_NO_RANGE_CHECKS=-DSTAN_NO_RANGE_CHECKS",
    "PRECOMPILED_HEADERS=false",
    "STAN_TARGETS=",
)

_INCLUDE = re.compile(r"""^\s*#include\s+["'<]?([^\s"'>]+)""", re.MULTILINE)
_LINES_QUOTED = 25


def executable(program: Path = PROGRAM) -> Path:
    """Return the compiled `program`. Of the processes that ask at once, one compiles it."""
    toolchain = cmdstan()
    sources = _sources(program)
    key = _digest([sources, FLAGS, _identity(toolchain)])
    target = build_directory() / "programs" / key[:20] / program.stem
    if not target.exists():
        try:
            with FileLock(f"{target.parent}.lock"):
                if not target.exists():
                    _build(sources, toolchain, target)
        except OSError as error:
            raise PosterityError(
                f"Could not compile {program.name} in {target.parent}: {error}. "
                "POSTERITY_CACHE chooses another folder."
            ) from error
    return target


def source_digest(program: Path = PROGRAM) -> str:
    """Return a hash of `program` and of every file that it includes."""
    return _digest(_sources(program))


def _digest(value: object) -> str:
    return sha256(repr(value).encode()).hexdigest()


def _sources(program: Path) -> dict[str, str]:
    """Return the program's text and its includes', found beside it or beside our own program."""
    sources = {program.name: program.read_text(encoding="utf-8")}
    wanted = _INCLUDE.findall(sources[program.name])
    while wanted:
        if (name := wanted.pop()) not in sources:
            folder = program.parent if (program.parent / name).exists() else PROGRAM.parent
            sources[name] = (folder / name).read_text(encoding="utf-8")
            wanted += _INCLUDE.findall(sources[name])
    return sources


def _identity(toolchain: Toolchain) -> list[str]:
    """Return what tells this toolchain's output from another's, even in a shared home folder."""
    settings = toolchain.path / "make" / "local"
    local = settings.read_text(encoding="utf-8") if settings.exists() else ""
    return [str(toolchain.path), toolchain.version, local, sys.platform, platform.machine()]


def _build(sources: Mapping[str, str], toolchain: Toolchain, target: Path) -> None:
    """Compile in a new folder, which a killed build's compiler cannot be writing to."""
    print(f"Compiling the Stan program {target.name} (once).", file=sys.stderr)
    shutil.rmtree(target.parent, ignore_errors=True)
    target.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, ignore_cleanup_errors=True) as folder:
        built = Path(folder, target.name)
        for name, text in sources.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text, encoding="utf-8")
        _make(toolchain, built)
        with built.open("rb") as file:
            os.fsync(file.fileno())
        built.replace(target)


def _make(toolchain: Toolchain, goal: Path) -> None:
    make = subprocess.run(
        ["make", "--silent", *FLAGS, f"STANCFLAGS=--include-paths={goal.parent}", str(goal)],
        cwd=toolchain.path,
        env={**os.environ, **toolchain.environment, "MAKEFLAGS": "", "TMPDIR": str(goal.parent)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if make.returncode:
        ending = "\n".join(make.stdout.splitlines()[-_LINES_QUOTED:])
        raise PosterityError(
            f"The CmdStan in {toolchain.path} could not compile {goal.name}.stan:\n{ending}"
        )
