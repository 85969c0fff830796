"""Runs the Stan program through cmdstanpy, in our own types and with our own errors."""

import logging
import re
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from itertools import count
from pathlib import Path

import numpy as np
import psutil
from cmdstanpy import CmdStanMLE, CmdStanModel

from posterity.arrays import Floats
from posterity.errors import PosterityError
from posterity.stan.cache import executable
from posterity.stan.chain import Chain, Output, Tuning, Warmup
from posterity.stan.data import stan_data
from posterity.stan.encoding import to_json
from posterity.stan.problem import Problem
from posterity.stan.space import Space
from posterity.threads import CORES, one_blas_thread

_DIGITS = 15  # a predictor near 1e9 needs them all
_free_cores = threading.BoundedSemaphore(CORES)
_sessions: set["Session"] = set()

# cmdstanpy prints its own log unless a handler is there before it.
logging.getLogger("cmdstanpy").addHandler(logging.NullHandler())
logging.getLogger("cmdstanpy").propagate = False


class _Program(CmdStanModel):
    """cmdstanpy starts a process to ask for `exe_info` before every chain. Once is enough."""

    @cached_property
    def _info(self) -> dict[str, str]:
        return super().exe_info()

    def exe_info(self) -> dict[str, str]:
        return self._info


@cache
def _program(path: Path) -> CmdStanModel:
    return _Program(exe_file=path)


@contextmanager
def session(problem: Problem) -> Iterator["Session"]:
    """Give a session for `problem`, and leave neither files nor processes behind."""
    program = _program(executable())
    scratch = tempfile.TemporaryDirectory(prefix="posterity-", ignore_cleanup_errors=True)
    with scratch as folder, one_blas_thread():
        opened = Session(problem, program, Path(folder))
        _sessions.add(opened)
        try:
            yield opened
        except BaseException:
            opened.stop()
            raise
        finally:
            _sessions.discard(opened)


def stop_samplers() -> None:
    """End every sampler that this process has started. Their fits fail."""
    for opened in list(_sessions):
        opened.stop()


class Session:
    """The program with one problem's data. All sessions' processes share the cores."""

    def __init__(self, problem: Problem, program: CmdStanModel, folder: Path) -> None:
        self.problem, self._program, self._folder = problem, program, folder
        self._data = to_json(stan_data(problem))
        self._numbers = count()
        self._stopped = threading.Event()
        self._written: tuple[Space, str] | None = None

    def maximise(self, space: Space) -> Output:
        """Climb from the space's centre to the density's mode."""
        with self._running() as folder:
            mode = self._mode(space, folder)
            return _output(space, mode.column_names, mode.optimized_params_np[None])

    def laplace(self, space: Space, draws: int, seed: int) -> tuple[Output, Floats]:
        """Return draws of the normal approximation at the mode, and their log importance ratios."""
        with self._running() as folder:
            fit = self._program.laplace_sample(
                self._data_file(space),
                mode=self._mode(space, folder / "mode"),
                draws=draws,
                seed=seed,
                output_dir=folder,
                sig_figs=_DIGITS,
            )
            table = fit.draws()
        return _output(space, fit.column_names, table), table[:, 0] - table[:, 1]

    def log_density(self, space: Space, points: Floats) -> tuple[Floats, Floats]:
        """Return the log density at each of the (n, size) `points`, and its gradient."""
        data = self._data_file(space)
        with self._running() as folder:
            header = ",".join(_coordinates(space))
            np.savetxt(folder / "points.csv", points, "%.12g", ",", header=header, comments="")
            table = self._program.log_prob(str(folder / "points.csv"), data, sig_figs=_DIGITS)
        values = table.to_numpy(float)
        return values[:, 0], values[:, 1:]

    def start_chains(
        self, space: Space, starts: Floats, warmup: Warmup, draws: int, seed: int
    ) -> list[Chain]:
        """Tune and run a chain from each of the (chains, size) `starts`."""
        return self._chains(space, [(start, warmup) for start in starts], draws, seed)

    def continue_chains(
        self, space: Space, chains: Sequence[Chain], draws: int, seed: int
    ) -> list[Chain]:
        """Return the next `draws` of each chain, with its tuning unchanged."""
        return self._chains(space, [(c.output.points[-1], c.tuning) for c in chains], draws, seed)

    def stop(self) -> None:
        self._stopped.set()
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                if any(str(self._folder) in argument for argument in child.cmdline()):
                    child.kill()

    def _mode(self, space: Space, folder: Path) -> CmdStanMLE:
        return self._program.optimize(
            self._data_file(space),
            jacobian=True,
            inits=0.0,
            seed=1,
            iter=500,
            algorithm="lbfgs",
            history_size=20,
            require_converged=False,
            output_dir=folder,
            sig_figs=_DIGITS,
        )

    def _chains(
        self, space: Space, jobs: Sequence[tuple[Floats, Warmup | Tuning]], draws: int, seed: int
    ) -> list[Chain]:
        self._data_file(space)
        with ThreadPoolExecutor(min(len(jobs), CORES)) as pool:
            try:
                chains = [
                    pool.submit(self._chain, space, *job, draws, seed, number)
                    for number, job in enumerate(jobs, 1)
                ]
                return [chain.result() for chain in chains]
            except BaseException:
                self.stop()
                raise

    def _chain(
        self,
        space: Space,
        start: Floats,
        tuning: Warmup | Tuning,
        draws: int,
        seed: int,
        number: int,
    ) -> Chain:
        with self._running() as folder:
            fit = self._program.sample(
                self._data_file(space),
                chains=1,
                chain_ids=[number],
                seed=seed,
                inits={"leading": start[: space.n_leading], "trailing": start[space.n_leading :]},
                iter_sampling=draws,
                show_progress=False,
                output_dir=folder,
                sig_figs=_DIGITS,
                **tuning.settings(),
            )
            table = fit.draws()[:, 0]
            sampler = dict(zip(fit.column_names, table.T, strict=True))
            if isinstance(tuning, Warmup):
                metrics = fit.inv_metric
                metric = np.ones(space.size) if metrics is None else metrics[0]
                tuning = Tuning(float(sampler["stepsize__"][0]), metric, tuning.depth)
        return Chain(
            _output(space, fit.column_names, table), int(sampler["divergent__"].sum()), tuning
        )

    def _data_file(self, space: Space) -> str:
        if self._written is None or self._written[0] is not space:
            path = self._folder / "data.json"
            with self._explained():
                path.write_bytes(b"%b,%b" % (self._data[:-1], to_json(space.to_stan())[1:]))
            self._written = (space, str(path))
        return self._written[1]

    @contextmanager
    def _running(self) -> Iterator[Path]:
        """Wait for a free core, and give a folder for one process's files."""
        with _free_cores, self._explained():
            if self._stopped.is_set():
                raise PosterityError("Sampling was stopped.")
            folder = self._folder / str(next(self._numbers))
            folder.mkdir()
            yield folder
            shutil.rmtree(folder)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (RuntimeError, ValueError, OSError) as error:
            raise PosterityError(self._cause(str(error))) from error

    def _cause(self, message: str) -> str:
        if self._stopped.is_set():
            return "Sampling was stopped."
        if shutil.disk_usage(self._folder).free < 1_000_000:
            return (
                f"The sampler has no space left in {self._folder.parent}. "
                "Free some, or set TMPDIR to another folder."
            )
        if killed := re.search(r"(?:retcodes=\[|return code )-(\d+)", message):
            name = signal.Signals(int(killed[1])).name
            return f"The sampler crashed with {name}. Check that memory sufficed, and try again."
        detail = " ".join(message.split("Command and output files")[0].split())
        return f"The sampler failed: {detail[-500:]}"


def _coordinates(space: Space) -> list[str]:
    sizes = {"leading": space.n_leading, "trailing": len(space.trailing_at)}
    return [f"{name}.{i + 1}" for name, size in sizes.items() for i in range(size)]


def _output(space: Space, columns: Sequence[str], table: Floats) -> Output:
    first = sum(column.endswith("__") for column in columns)
    last = first + space.size
    return Output(table[:, first:last], table[:, last:], table[:, 0])
