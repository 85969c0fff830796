import json
from contextlib import ExitStack

import psutil
import pytest
from pandas.testing import assert_frame_equal

import posterity
from drills.bench import wait_for
from posterity.errors import PosterityError
from posterity.flows.cluster import dask_cluster
from posterity.steps.processes import Service
from posterity.storage.store import Store
from tests.support.member import Member, is_sampling, simulate_visits
from tests.support.stack import bare_environment, free_ports

pytestmark = pytest.mark.slow

# The warm-up is long enough for a worker to be caught in the middle of a fit.
MODELS = """
[models.robust]
formula = "score ~ arm"
family = "student"
[models.spread]
formula = "score ~ arm"
sigma = "~ arm"
[sampling]
warmup = 5000
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Yield a scheduler's address and its two workers, which know of no other service."""
    [port] = free_ports(1)
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    with ExitStack() as stack:

        def start(name, *command):
            home = tmp_path_factory.mktemp(name)
            service = Service(["dask", *command, *local], bare_environment(home), home / "log")
            stack.callback(service.stop)
            return service

        start("scheduler", "scheduler", f"--port={port}")
        workers = [start(name, "worker", address, "--nthreads=1", "--no-nanny") for name in "ab"]
        wait_for(lambda: all("Registered to" in w.log.read_text() for w in workers), "the workers")
        yield address, workers


def test_two_workers_give_the_local_draws_even_if_one_is_killed(cluster, tmp_path):
    address, workers = cluster
    user = Member(tmp_path / "user")
    simulate_visits(300).to_csv(user.home / "visits.csv", index=False)
    file = user.write_analysis("trial", 'source = "visits.csv"', MODELS)

    run = user.start("posterity", "run", file, "--json", "--store=remote", "--dask", address)
    wait_for(lambda: all(map(is_sampling, workers)) or run.poll() is not None, "both to sample")
    assert run.poll() is None, user.finish(run)
    psutil.Process(workers[0].pid).kill()
    remote = json.loads(user.finish(run)[0])

    local = user.posterity("run", file, "--store=local")
    assert remote["provenance"]["fits"] == local["provenance"]["fits"]
    stores = [posterity.load("trial@latest", store=user.home / s) for s in ("remote", "local")]
    for name in ("arms", "robust", "spread"):
        assert_frame_equal(*(run.models[name].draws for run in stores), check_exact=True)


def test_a_worker_that_cannot_see_the_store_says_so(cluster, tmp_path):
    with dask_cluster(cluster[0]) as call, pytest.raises(PosterityError, match="the same address"):
        call(Store(tmp_path).get, "data/on-another-disk")


def test_a_worker_with_another_cmdstan_is_refused(cluster, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "stanc").touch()
    (tmp_path / "makefile").write_text("CMDSTAN_VERSION := 9.0.0")
    monkeypatch.setenv("CMDSTAN", str(tmp_path))
    with dask_cluster(cluster[0]) as call, pytest.raises(PosterityError, match=r"CmdStan 9\.0\.0"):
        call(abs, -1)


def test_a_malformed_address_is_refused(tmp_path):
    user = Member(tmp_path)
    simulate_visits(20).to_csv(user.home / "visits.csv", index=False)
    file = user.write_analysis("trial", 'source = "visits.csv"')
    assert "tcp://HOST:PORT" in user.refusal("run", file, "--dask", "smoke://127.0.0.1:1")
