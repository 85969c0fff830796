"""Find a CmdStan, or install one with its compiler."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from posterity.errors import PosterityError
from posterity.stan.conda import cache_directory, install

INSTALLED_VERSION = "2.39.0"
OLDEST_VERSION = (2, 37)

_VERSION = re.compile(rb"^CMDSTAN_VERSION := (\d+)\.(\d+)\.(\d+)", re.MULTILINE)


@dataclass(frozen=True)
class Toolchain:
    """A CmdStan, and the variables that its builds need on top of the process's own."""

    path: Path
    version: str
    environment: Mapping[str, str]


def cmdstan() -> Toolchain:
    """Return the user's CmdStan if it is recent enough, and else ours, installed on first use."""
    if existing := _existing():
        return existing
    prefix = build_directory() / f"cmdstan-{INSTALLED_VERSION}"
    environment = install(prefix, [f"cmdstan =={INSTALLED_VERSION}"])
    return Toolchain(prefix / "bin" / "cmdstan", INSTALLED_VERSION, environment)


def cmdstan_version() -> str:
    """Return the version that `cmdstan()` would give, without installing anything."""
    existing = _existing()
    return existing.version if existing else INSTALLED_VERSION


def build_directory() -> Path:
    """Return the cache's folder, if its path is one that make can work with."""
    directory = cache_directory()
    if found := re.search(r"""[\s:;#$%&=()'"\\]""", str(directory)):
        raise PosterityError(
            f"Stan cannot build in {directory}, because its path holds {found[0]!r}. "
            "Set POSTERITY_CACHE to a folder with a plainer path."
        )
    return directory


def _existing() -> Toolchain | None:
    """Return the CmdStan that CMDSTAN names, or else the newest in the usual places."""
    named = [Path(os.environ["CMDSTAN"])] if os.environ.get("CMDSTAN") else []
    usual = list(Path.home().glob(".cmdstan/cmdstan-*"))
    if conda_prefix := os.environ.get("CONDA_PREFIX"):
        usual.append(Path(conda_prefix, "bin", "cmdstan"))
    for paths in (named, usual):
        version, path = max(((_built_version(path), path) for path in paths), default=((), Path()))
        if version >= OLDEST_VERSION:
            return Toolchain(path.absolute(), ".".join(map(str, version)), {})
    return None


def _built_version(path: Path) -> tuple[int, ...]:
    """Return the version of the CmdStan at `path`, or () if none has been built there."""
    if not ((path / "bin" / "stanc").is_file() and (path / "makefile").is_file()):
        return ()
    found = _VERSION.search((path / "makefile").read_bytes())
    return tuple(map(int, found.groups())) if found else ()
