"""A short version of `python -m drills`. Each drill raises unless all that it requires holds.

Killed and racing installations and compilations are in tests/stan, on a tiny program.
"""

import pytest

from drills import disks, signals
from drills.bench import Bench, DrillError
from drills.first_use import eight_at_once

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("drills"))


def test_the_drills_notice_a_result_that_differs_in_its_last_digits(bench):
    document = bench.start("clean", ("show", bench.clean[0]["run"]["id"])).results()
    bench.require_clean_results(document)
    document["models"]["dose"]["parameters"]["sigma"]["mean"] += 1e-12
    with pytest.raises(DrillError):
        bench.require_clean_results(document)


@pytest.mark.parametrize(
    "drill",
    [
        pytest.param(lambda bench: signals.kill_at_seeded_moments(bench, count=2), id="kill"),
        signals.interrupt,
        signals.crash_samplers,
        eight_at_once,
        pytest.param(lambda bench: disks.full_disk(bench, shares=[0.5]), id="full_disk"),
        disks.read_only_store,
        pytest.param(
            lambda bench: disks.damaged_artifacts(bench, [(disks.alter, False)]), id="damage"
        ),
    ],
)
def test_drill(bench, drill):
    try:
        drill(bench)
    except disks.UnavailableError as reason:
        pytest.skip(str(reason))
