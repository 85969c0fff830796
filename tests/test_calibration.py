"""A short, seeded version of `python -m calibration`."""

import pytest

from calibration.cases import CASES
from calibration.ranks import calibrate
from posterity.model.families import FAMILIES


def test_every_family_has_a_case():
    assert {case.family.partition("(")[0] for case in CASES.values()} == set(FAMILIES)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cumulative", "monotonic", "integrated_groups"])
def test_ranks_are_uniform(name):
    assert calibrate(CASES[name], repetitions=25).uniform


@pytest.mark.slow
def test_a_wrong_likelihood_is_caught():
    assert not calibrate(CASES["wrong_link"], repetitions=25).uniform
