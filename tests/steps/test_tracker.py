import pytest

from posterity.steps.tracker import catch_up
from posterity.steps.work import silent
from posterity.storage import outbox
from posterity.storage.runs import id_of, save_run
from tests.support.known_fits import known_fit, study
from tests.support.reports import document_of
from tests.support.stores import new_store

RUN = "runs/study/20300102T030405000000-0123456789ab"


@pytest.mark.slow
def test_mlflow_is_told_no_groups_label(tmp_path, monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    fit = known_fit(
        "y ~ x + (1 | id)",
        study().assign(id=lambda rows: "SECRET" + rows["id"]),
        hypotheses={"rises": "x > 0.125", "person": "`r_id[SECRETp1,Intercept]` > 0"},
        effects={"person": {"type": "predictions", "at": {"id": ["SECRETp2"]}}},
    )
    document = document_of({"main": fit, "broken": fit})
    document["models"]["main"]["cached"] = False
    document["models"]["broken"] = {"error": "It crashed."}
    document["run"] |= {"id": id_of(RUN), "status": "failed"}
    document["provenance"] |= {"source": ["SECRETp1.csv", "SECRETp2.csv"], "rows": 60, "seconds": 1}
    store = new_store(tmp_path)
    save_run(store, RUN, document, {}, {"name": "study"})
    outbox.post(store, RUN)
    catch_up(store, silent)
    assert not outbox.pending(store)
    logged = b"".join(path.read_bytes() for path in store.state.glob("mlflow.db*"))
    assert b"x > 0.125" in logged
    assert b"2 files" in logged
    assert b"SECRET" not in logged
