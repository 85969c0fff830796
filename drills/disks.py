"""Stores that are full, read-only or damaged."""

import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from drills.bench import Bench, require

# Mounts made under this are the command's own, and need no privileges.
_PRIVATE_MOUNTS = ("unshare", "--user", "--map-root-user", "--mount")


class UnavailableError(Exception):
    """This machine cannot stage the failure."""


def full_disk(bench: Bench, shares: Sequence[float] = (0.01, 0.2, 0.4, 0.6, 0.8)) -> str:
    """Run on file systems that hold only these shares of what a clean run leaves."""
    bench.clean  # noqa: B018
    needed = sum(path.stat().st_size for path in (bench.folder / "clean").rglob("*"))
    for share in shares:
        _require_refusal(bench, "full", f"size={int(share * needed)}", "disk is full")
    return f"At {len(shares)} sizes of disk: exit status 1, and a message that the disk is full."


def read_only_store(bench: Bench) -> str:
    _require_refusal(bench, "read-only", "ro", "it is read-only")
    return "Exit status 1, and a message that the store is read-only."


def _require_refusal(bench: Bench, store: str, options: str, cause: str) -> None:
    (bench.folder / store).mkdir(exist_ok=True)
    script = f'mount -t tmpfs -o {options} tmpfs {store} && exec "$@"'
    wrapper = [*_PRIVATE_MOUNTS, "sh", "-c", script, "sh"]
    if not shutil.which("unshare") or subprocess.call([*wrapper, "true"], cwd=bench.folder):
        raise UnavailableError("It needs Linux's user namespaces, to mount a small file system.")
    run = bench.start(store, wrapper=wrapper)
    status = run.finish()
    named = cause in run.messages and "Traceback" not in run.messages
    require(status == 1 and named, f"With {options}, status {status} and: {run.messages}")


def truncate(content: bytes) -> bytes:
    return content[: len(content) // 2]


def alter(content: bytes) -> bytes:
    """Change the first digit after the middle, which leaves JSON valid, or else one bit."""
    middle = len(content) // 2
    at = next((i for i in range(middle, len(content)) if content[i] in b"23456789"), middle)
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


Harm = tuple[Callable[[bytes], bytes], bool]
"""What to do to a file, and whether to manifests or to the parts that they list."""


def damaged_artifacts(
    bench: Bench,
    harms: Sequence[Harm] = ((truncate, False), (alter, False), (truncate, True), (alter, True)),
) -> str:
    """Damage every artifact in a copy of a clean store, then read it and run on it."""
    run_id, count = bench.clean[0]["run"]["id"], 0
    for harm, manifests in harms:
        store = f"damaged-{harm.__name__}-{manifests}"
        shutil.copytree(bench.folder / "clean", bench.folder / store)
        for path in _artifact_files(bench.folder / store):
            if (path.name == "manifest.json") == manifests:
                path.write_bytes(harm(path.read_bytes()))
                count += 1
        shown = bench.start(store, ("show", run_id))
        require(shown.finish() and "damaged" in shown.messages, f"`show` said: {shown.messages}")
        document = bench.start(store).results()
        bench.require_clean_results(document)
        reused = [name for name, model in document["models"].items() if model["cached"]]
        require(not reused, f"The damaged fits of {reused} were used.")
    return (
        f"{count} files damaged in {len(harms)} stores. `show` refused each store's run as "
        "damaged, and a new run reused no fit and gave the clean results."
    )


def _artifact_files(store: Path) -> list[Path]:
    folders = [manifest.parent for manifest in store.rglob("manifest.json")]
    return [path for folder in folders for path in folder.rglob("*") if _has_content(path)]


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0
