"""Programs from conda-forge, installed into the per-user cache without conda.

The installer runs as a process of its own, so that it can be interrupted, and works where an
event loop is already running, as in a notebook. It holds the lock itself: if its parent is
killed, the next caller waits for it.
"""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from posterity.errors import PosterityError

# Written last. A prefix without it is the remains of an interrupted installation.
_ACTIVATION = "activation.json"
_SYSTEM_PATH = ["/usr/bin", "/bin"]


def cache_directory() -> Path:
    """Return the folder that holds installed programs and compiled models."""
    chosen = os.environ.get("POSTERITY_CACHE")
    return Path(chosen).expanduser().absolute() if chosen else user_cache_path("posterity")


def install(prefix: Path, packages: Sequence[str]) -> dict[str, str]:
    """Install `packages` in `prefix` unless they are there. Return the variables they need."""
    if not (prefix / _ACTIVATION).exists():
        names = ", ".join(package.replace("==", "") for package in packages)
        print(f"Installing {names} from conda-forge into {prefix} (once).", file=sys.stderr)
        command = [sys.executable, "-P", "-m", __name__, str(prefix), *packages]
        installer = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        if not (prefix / _ACTIVATION).exists():
            cause = installer.stdout.strip() or "the installer was stopped"
            raise PosterityError(
                f"Could not install {names} from conda-forge: {cause}\n"
                "Check the network, or set POSTERITY_CACHE to a writable folder with 2 GB free."
            )
    variables: dict[str, str] = json.loads((prefix / _ACTIVATION).read_text())
    return variables


def _install_once(prefix: Path, packages: Sequence[str]) -> None:
    # A prefix cannot be built elsewhere and moved, since its path is written into its files.
    with FileLock(f"{prefix}.lock"):
        if (prefix / _ACTIVATION).exists():
            return
        shutil.rmtree(prefix, ignore_errors=True)
        _link_packages(prefix, packages)
        unfinished = prefix / f"{_ACTIVATION}.part"
        unfinished.write_text(json.dumps(_activated_variables(prefix)))
        unfinished.replace(prefix / _ACTIVATION)


def _link_packages(prefix: Path, packages: Sequence[str]) -> None:
    import asyncio

    import rattler

    downloads = prefix / "downloads"

    async def solve_and_link() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            packages,
            gateway=rattler.Gateway(downloads / "index", show_progress=True),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        megabytes = sum(record.size or 0 for record in records) / 1e6
        print(f"Fetching {len(records)} packages, {megabytes:,.0f} MB.", file=sys.stderr)
        await rattler.install(records, prefix, cache_dir=downloads / "packages")

    asyncio.run(solve_and_link())
    shutil.rmtree(downloads)


def _activated_variables(prefix: Path) -> dict[str, str]:
    """Run the prefix's activation scripts in a bare shell, and return what they set."""
    from rattler.shell import ActivationVariables, activate

    script = activate(prefix, ActivationVariables(current_path=_SYSTEM_PATH)).script
    shell = subprocess.run(
        ["/bin/bash", "-c", f"{{\n{script}\n}} >&2\nunset PWD\nenv -0"],
        env={"PATH": os.pathsep.join(_SYSTEM_PATH)},
        capture_output=True,
        text=True,
        check=True,
    )
    return dict(entry.split("=", 1) for entry in shell.stdout.split("\0") if entry)


if __name__ == "__main__":
    try:
        _install_once(Path(sys.argv[1]), sys.argv[2:])
    except KeyboardInterrupt:
        sys.exit(1)
    except Exception as error:  # rattler's errors share no base class
        print(error)
        sys.exit(1)
