import pytest

from posterity.errors import InputError
from posterity.storage.sql import select
from posterity.storage.store import DamagedError
from posterity.storage.views import DRAWS
from tests.support.stores import add_run, file_of, new_store, truncate


@pytest.fixture
def store(tmp_path):
    return new_store(tmp_path)


def rows(store, query):
    return select(store, query)[1]


@pytest.mark.parametrize(
    "view", ["runs", "parameters", "hypotheses", "effects", "comparisons", "draws"]
)
def test_an_empty_store_has_empty_views(store, view):
    assert rows(store, f"select count(*) from {view}") == [(0,)]


def test_the_views_join_on_run_and_model(store):
    add_run(store, "étude 1", mean=1.0, model="null")
    add_run(store, "étude 1", mean=5.0, model="007")
    query = """
        select r.analysis, model, parameter, p.mean, avg(value), e.mean, e.grid->>'dose', best
        from parameters p join draws using (run, analysis, model, parameter)
        join effects e using (run, model) join comparisons using (run, model)
        join runs r on r.id = run
        where year(created) = 2027 group by all order by p.mean
    """
    assert rows(store, query) == [
        ("étude 1", "null", "b_x<5", 1.0, 1.0, 2.0, "very high", True),
        ("étude 1", "007", "b_x<5", 5.0, 5.0, 10.0, "very high", True),
    ]


def test_draws_are_checked_and_read_only_for_the_runs_asked_for(store):
    damaged, sound = add_run(store, mean=1.0), add_run(store, mean=5.0)
    truncate(file_of(store, damaged.artifacts[0], DRAWS))
    query = "select chain, value from draws where run = '{}' order by chain"
    assert rows(store, query.format(sound.id)) == [(1, 4.0), (2, 6.0)]
    with pytest.raises(DamagedError):
        rows(store, query.format(damaged.id))


def test_altered_rows_are_not_used(store):
    file = file_of(store, add_run(store).manifest.key, "views/parameters.jsonl")
    file.write_bytes(file.read_bytes().replace(b"1.0", b"9.0"))
    with pytest.raises(DamagedError):
        rows(store, "from parameters")


@pytest.mark.parametrize("query", ["select * from nothing", "selec 1", "", "-- only a comment"])
def test_a_wrong_query_is_refused_with_the_views(store, query):
    with pytest.raises(InputError, match="runs, parameters"):
        select(store, query)


def test_a_run_with_a_damaged_manifest_is_not_silently_left_out(store):
    truncate(store.files.directory / add_run(store).manifest.key / "manifest.json")
    with pytest.raises(DamagedError, match="posterity forget"):
        rows(store, "select count(*) from runs")
