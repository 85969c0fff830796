import json

import pytest

from tests.support.clients import mlflow_api, mlflow_runs, s3_client
from tests.support.member import Member, simulate_visits

pytestmark = pytest.mark.slow

NEW_QUESTIONS = """
import json, posterity
fit = posterity.load("shared@final").models["arms"]
draws = fit.draws["b_armtreated"]
print(json.dumps({
    "mean": draws.mean(),
    "share": (draws > 1).mean(),
    "prob": fit.hypothesis("armtreated > 1").results()["prob"],
    "difference": fit.comparisons("arm").draws.mean(),
}))
"""


def test_a_colleague_with_an_empty_home_asks_new_questions_of_a_published_result(
    stack, member, tmp_path
):
    visits = simulate_visits(80)
    s3_client(stack.member).pipe("posterity/data/visits.csv", visits.to_csv(index=False).encode())
    file = member.write_analysis("shared", 'source = "s3://posterity/data/visits.csv"')
    results = member.posterity("run", file)
    assert results["run"]["report"].startswith("s3://posterity/store/runs/")
    assert member.posterity("run", file)["run"]["id"] == results["run"]["id"]
    assert member.posterity("publish", "shared@latest", "--alias", "final")["version"] == 1

    colleague = Member(tmp_path / "colleague", stack.member | {"POSTERITY_CACHE": ""})
    assert not list(colleague.home.iterdir())
    answers = json.loads(colleague.python(NEW_QUESTIONS))

    published = results["models"]["arms"]["parameters"]["b_armtreated"]
    assert answers["mean"] == answers["difference"] == pytest.approx(published["mean"])
    assert answers["prob"] == pytest.approx(answers["share"])
    means = visits.groupby("arm")["score"].mean()
    assert published["mean"] == pytest.approx(means["treated"] - means["control"], abs=0.05)
    registered = mlflow_api(stack.member)("/registered-models/alias", name="shared", alias="final")
    assert registered["model_version"]["version"] == "1"


def test_a_run_is_safe_while_mlflow_is_down_and_reaches_it_later(stack, member):
    simulate_visits(60).to_csv(member.home / "visits.csv", index=False)
    file = member.write_analysis("offline", 'source = "visits.csv"')
    stack.stop("mlflow")
    try:
        results = member.posterity("run", file)
    finally:
        stack.start("mlflow")
    assert "MLflow" in member.said
    assert member.posterity("show", "offline@latest")["models"] == results["models"]
    assert not mlflow_runs(stack.member, "offline")

    assert member.posterity("run", file)["run"]["reused"]
    statuses = [run["info"]["status"] for run in mlflow_runs(stack.member, "offline")]
    assert statuses == ["FINISHED", "FINISHED"]


def test_the_conditional_write_that_numbers_versions_has_one_winner_on_s3(member):
    code = (
        "from posterity.storage.store import Store; files = Store().files; files.names(''); "
        "print([n for n in range(40) if files.create(f'race/{n}', b'mine')])"
    )
    racers = [member.start("python", "-c", code) for _ in range(3)]
    won = [number for racer in racers for number in json.loads(member.finish(racer)[0])]
    assert sorted(won) == list(range(40))


def test_wrong_keys_for_the_store_are_named_as_the_cause(member):
    member.environment["AWS_SECRET_ACCESS_KEY"] = "wrong"
    assert "credentials" in member.refusal("runs", status=1)
