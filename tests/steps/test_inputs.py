import numpy as np
import pandas as pd
import pytest

from posterity.data.table import Table
from posterity.steps.inputs import load_snapshot, snapshot_key, snapshot_parts, values_digest
from tests.support.stores import new_store

FRAME = pd.DataFrame(
    {
        "y": [1.5, np.nan, 3.0],
        "dose": pd.Categorical(["<5", None, "007"], ["<5", "unused", "007"], ordered=True),
        "id": pd.Categorical(["7", "8", "9"]),
    },
    index=pd.RangeIndex(1, 4),
)


@pytest.mark.parametrize(
    "frame", [FRAME, FRAME.assign(id=FRAME.id.cat.rename_categories({"7": "TRUE"}))]
)
def test_a_snapshot_comes_back_with_its_levels_and_its_key(tmp_path, frame):
    store, table = new_store(tmp_path), Table(frame, "y")
    store.put(snapshot_key(table), snapshot_parts(table))
    loaded = load_snapshot(store, snapshot_key(table))
    pd.testing.assert_frame_equal(loaded.frame, frame)
    assert snapshot_key(loaded) == snapshot_key(table)


def test_every_change_that_matters_gives_another_snapshot():
    frames = [
        FRAME,
        FRAME[::-1],
        FRAME.assign(y=[1.5, np.nan, np.nextafter(3, 4)]),
        FRAME.assign(dose=FRAME.dose.cat.as_unordered()),
        FRAME.assign(dose=FRAME.dose.cat.remove_unused_categories()),
        FRAME.assign(id=FRAME.id.cat.rename_categories({"7": "6"})),
        FRAME.rename(columns={"y": "z"}),
    ]
    assert len({snapshot_key(Table(frame)) for frame in frames}) == len(frames)


def test_the_digest_of_values_ignores_order_but_not_pairing():
    assert values_digest(FRAME[::-1]) == values_digest(FRAME)
    assert values_digest(FRAME.assign(y=FRAME.y.to_numpy()[::-1])) != values_digest(FRAME)
