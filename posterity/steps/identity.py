"""Who is doing the work, and with which versions."""

import getpass
import platform
from importlib.metadata import version

from posterity import __version__
from posterity.stan.toolchain import cmdstan_version

_LIBRARIES = ("arviz-stats", "cmdstanpy", "duckdb", "mlflow", "numpy", "pandas", "prefect", "scipy")


def user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under a number that has no account.
        return "unknown"


def versions() -> dict[str, str]:
    return {
        "posterity": __version__,
        "python": platform.python_version(),
        "cmdstan": cmdstan_version(),
        **{library: version(library) for library in _LIBRARIES},
    }
