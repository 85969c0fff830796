import pytest

from posterity.spec.settings import SamplingSpec
from posterity.steps.fits import refit
from posterity.storage.cleaning import collect_garbage
from posterity.storage.store import Store
from tests.support.known_fits import model_of, study
from tests.support.stores import new_store


@pytest.mark.slow
def test_gc_spares_a_refit_that_is_being_written_and_the_refit_is_reused(tmp_path):
    class Collected(Store):
        def _commit(self, manifest):
            assert not collect_garbage(self)
            super()._commit(manifest)

    store, told = Collected(new_store(tmp_path).location), []
    model = model_of("y ~ x", study()).without_one(0)
    first, second = (refit(store, told.append, model, SamplingSpec(), 1) for _ in range(2))
    assert len(told) == 1
    assert (first.draws.values == second.draws.values).all()
    assert len(collect_garbage(store)) == 1
