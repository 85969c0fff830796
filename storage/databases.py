"""The embedded services' SQLite databases.

Migrating an empty one takes seconds, so it is done once for each user and version, and copied.
"""

import os
import sqlite3
import subprocess
import sys
import zlib
from collections.abc import Callable
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from filelock import FileLock

from posterity.errors import PosterityError
from posterity.stan.conda import cache_directory
from posterity.storage.store import Store

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
}


def mlflow_database(store: Store) -> str:
    """Return the URL of the store's MLflow database, made or upgraded if need be."""
    return _url("sqlite", _ready(store.state / "mlflow.db", "mlflow", _migrate_mlflow))


def prefect_database(store: Store) -> str:
    """Return the URL of the store's Prefect database, made or upgraded if need be."""
    return _url("sqlite+aiosqlite", _ready(store.state / "prefect.db", "prefect", _migrate_prefect))


def _url(driver: str, database: Path) -> str:
    return f"{driver}:///{quote(database.as_posix(), safe='/: ')}"


def _ready(database: Path, package: str, migrate: Callable[[Path], None]) -> Path:
    release = version(package)
    stamp = zlib.crc32(release.encode()) >> 1
    database.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(database.with_name(f".{database.name}.lock")):
        if not database.exists():
            template = cache_directory() / "databases" / f"{package}-{release}.db"
            _copy(_template(template, migrate), database, stamp)
        with closing(sqlite3.connect(database, timeout=60)) as connection:
            if connection.execute("pragma user_version").fetchone()[0] != stamp:
                migrate(database)
                connection.execute(f"pragma user_version = {stamp}")
    return database


def _template(template: Path, migrate: Callable[[Path], None]) -> Path:
    template.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{template}.lock"):
        if not template.exists():
            with TemporaryDirectory(dir=template.parent) as folder:
                migrate(Path(folder, "empty.db"))
                _copy(Path(folder, "empty.db"), template, 0)
    return template


def _copy(source: Path, target: Path, stamp: int) -> None:
    staged = target.with_name(f".{target.name}.partial")
    staged.unlink(missing_ok=True)
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(staged)) as new:
        old.backup(new)
        new.execute(f"pragma user_version = {stamp}")
    staged.replace(target)


def _migrate_mlflow(database: Path) -> None:
    _run(["mlflow", "db", "upgrade", _url("sqlite", database)], database, {})


def _migrate_prefect(database: Path) -> None:
    settings = {
        "PREFECT_HOME": str(database.parent),
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": _url("sqlite+aiosqlite", database),
    }
    _run(["prefect", "server", "database", "upgrade", "--yes"], database, settings)


def _run(command: list[str], database: Path, settings: dict[str, str]) -> None:
    done = subprocess.run(
        [sys.executable, "-P", "-m", *command],
        env={**without_prefect_settings(), **NO_TELEMETRY, **settings},
        cwd=database.parent,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        cause = (done.stdout + done.stderr).strip().rpartition("\n")[2]
        raise PosterityError(f"Could not set up the database {database}: {cause}")


def without_prefect_settings() -> dict[str, str]:
    """Return the environment, less what is meant for the user's own Prefect server."""
    return {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
