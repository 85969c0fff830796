"""One story, on the team's services: a study in PostgreSQL grows while it is on a schedule."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from drills.bench import wait_for
from tests.support.clients import mlflow_runs, prefect_api, s3_client
from tests.support.member import PLANTED_NAME, Member, simulate_visits

pytestmark = pytest.mark.slow

MANUAL = Path(__file__).parents[2] / "docs" / "scheduling.md"
SOURCE = 'source = "env:STUDY_DATABASE"\ntable = "{}"'
SCHEDULE = """
[schedule]
cron = "{}"
timezone = "Europe/Berlin"
alerts = [{{ hypothesis = "arms.helps", prob = 0.99, min_n = 100 }}]
"""
YEARLY, EVERY_MINUTE = SCHEDULE.format("0 0 1 1 *"), SCHEDULE.format("* * * * *")


def execute(stack, statement, rows=((),), database="study"):
    with stack.connect(database) as connection, connection.transaction():
        connection.cursor().executemany(statement, rows)


def add_visits(stack, visits):
    execute(stack, "insert into visits values (%s, %s, %s)", visits.to_numpy().tolist())


@pytest.fixture(scope="module")
def chat():
    """A webhook on loopback that keeps what it is sent."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", received=received)
        server.shutdown()


@pytest.fixture(scope="module")
def story(stack, chat, tmp_path_factory):
    settings = stack.member | {"STUDY_DATABASE": stack.study_url, "WEBHOOK_URL": chat.url}
    member, prefect = Member(tmp_path_factory.mktemp("member"), settings), prefect_api(settings)
    stack.start("worker")
    member.python(re.search(r"```py\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1])
    execute(stack, "create table visits (patient text, arm text, score float8)")
    add_visits(stack, simulate_visits(60))
    execute(stack, "create table doomed as select * from visits")

    def schedule(name, table, when):
        file = member.write_analysis(name, SOURCE.format(table), when)
        return member.posterity("schedule", file)["deployment"]

    def trigger(deployment):
        return prefect(f"/deployments/{deployment}/create_flow_run", {})["id"]

    def ended(flow_run):
        wait_for(lambda: prefect(f"/flow_runs/{flow_run}")["end_time"], "a flow run to end")
        return prefect(f"/flow_runs/{flow_run}")

    def recorded(count):
        s3, manifests = s3_client(settings), "posterity/store/runs/growing/*/manifest.json"
        wait_for(lambda: len(s3.glob(manifests)) == count, "the schedule to fire", 900)
        return member.posterity("show", "growing@latest")

    growing, doomed = (
        schedule("growing", "visits", EVERY_MINUTE),
        schedule("doomed", "doomed", YEARLY),
    )
    first = recorded(1)
    add_visits(stack, simulate_visits(90, ("control", "treated", "twice"), seed=2))

    execute(stack, "drop table doomed")
    execute(stack, "alter database study allow_connections false", database="postgres")
    failing = trigger(doomed)
    its_logs = {"logs": {"flow_run_id": {"any_": [failing]}}}
    wait_for(lambda: "Retry 1/3" in json.dumps(prefect("/logs/filter", its_logs)), "a retry")
    execute(stack, "alter database study allow_connections true", database="postgres")

    second = recorded(2)
    assert schedule("growing", "visits", YEARLY) == growing
    rivals = [ended(flow_run) for flow_run in [trigger(growing), trigger(growing)]]
    yield SimpleNamespace(
        member=member,
        prefect=prefect,
        deployment=growing,
        first=first,
        second=second,
        rivals=rivals,
        failure=ended(failing),
    )
    stack.stop("worker")


def events(story, name):
    found = story.prefect("/events/filter", {"filter": {"event": {"name": [name]}}})
    return found["events"]


def test_the_second_report_says_what_changed(story, stack):
    assert (story.first["look"], story.first["changes"]) == (1, None)
    changes = story.second["changes"]
    assert story.second["look"] == 2
    assert changes["rows"] == {"before": 60, "after": 150}
    assert changes["levels"] == [{"column": "arm", "added": ["twice"], "removed": []}]
    assert (
        story.member.posterity("diff", *(changes[k]["id"] for k in ("before", "after"))) == changes
    )

    report = s3_client(stack.member).cat_file(story.second["run"]["report"]).decode()
    assert "The data went from 60 to 150 rows." in report
    assert re.search("look (number )?2", report, re.IGNORECASE)


def test_no_run_of_the_sound_analysis_failed(story):
    ended_badly = {"state": {"type": {"any_": ["FAILED", "CRASHED"]}}}
    only = {"flow_runs": ended_badly, "deployments": {"id": {"any_": [story.deployment]}}}
    assert [run["state"]["message"] for run in story.prefect("/flow_runs/filter", only)] == []


def test_unchanged_data_refit_nothing(story):
    latest = story.member.posterity("show", "growing@latest")
    assert [change["key"] for change in latest["changes"]["specification"]] == ["schedule.cron"]
    assert latest["models"]["arms"]["cached"]
    assert latest["look"] == 2
    assert latest["changes"]["before"]["id"] == story.second["run"]["id"]


def test_runs_that_are_due_together_take_turns(story):
    earlier, later = sorted(story.rivals, key=lambda flow_run: flow_run["start_time"])
    assert earlier["state_type"] == later["state_type"] == "COMPLETED"
    assert earlier["end_time"] <= later["start_time"]


def test_an_alert_waits_for_enough_data_comes_once_and_holds_no_estimate(story):
    assert story.first["models"]["arms"]["hypotheses"]["helps"]["prob"] >= 0.99
    [alert] = wait_for(lambda: events(story, "posterity.alert"), "the alert")
    run = story.second["run"]
    assert alert["resource"]["prefect.resource.id"] == "posterity.analysis.growing"
    assert alert["payload"] == {
        "hypothesis": "arms.helps",
        "run": run["id"],
        "look": 2,
        "report": run["report"],
    }


def test_an_outage_is_retried_but_a_missing_table_fails_and_emits_an_event(story):
    assert story.failure["state_type"] == "FAILED"
    assert "`doomed`" in story.failure["state"]["message"]
    [failure] = wait_for(lambda: events(story, "posterity.failure"), "the failure")
    assert failure["payload"] == {"flow_run": story.failure["id"]}


def test_the_manuals_automation_delivers_both_events(story, chat):
    wait_for(lambda: len(chat.received) >= 2, "the webhook to be called")
    texts = sorted(message["text"] for message in chat.received)
    assert texts == ["posterity.alert for growing", "posterity.failure for doomed"]


def readable(path, content):
    """Return a file as bytes in which text can be found, even if it was compressed."""
    if path.endswith(".parquet"):
        return content + repr(pq.read_table(pa.BufferReader(content)).to_pydict()).encode()
    return content


def dump(stack, database):
    with stack.connect(database) as connection:
        tables = connection.execute("select tablename from pg_tables where schemaname = 'public'")
        return repr([connection.execute(f'table "{t}"').fetchall() for (t,) in tables.fetchall()])


def test_no_secret_and_no_unused_column_is_written_anywhere(story, stack):
    assert mlflow_runs(stack.member, "growing")
    stored = s3_client(stack.member).cat("posterity/store", recursive=True, on_error="omit")
    places = {path: readable(path, content) for path, content in stored.items()}
    places |= {f"{name}'s log": stack.log(name).read_bytes() for name in stack.running}
    places |= {name: dump(stack, name).encode() for name in ("prefect", "mlflow")}
    places["the terminal"] = story.member.said.encode()
    assert any(b"twice" in places[path] for path in places if path.endswith("table.parquet"))
    assert PLANTED_NAME in dump(stack, "study")

    # SeaweedFS logs the id of its access key, which opens nothing by itself.
    hidden = {PLANTED_NAME, *stack.secrets} - {stack.settings["S3_ACCESS_KEY"]}
    leaks = [(place, text) for text in hidden for place in places if text.encode() in places[place]]
    assert not leaks


def test_a_name_that_is_scheduled_with_another_store_is_not_taken_over(story):
    refusal = story.member.refusal("schedule", "growing.toml", "--store=s3://posterity/other")
    assert "already scheduled" in refusal


def test_a_wrong_password_for_prefect_is_named(story, member):
    member.environment["PREFECT_API_AUTH_STRING"] = "team:wrong"
    file = story.member.home / "doomed.toml"
    assert "PREFECT_API_AUTH_STRING" in member.refusal("schedule", file, "--remove", status=1)


def test_a_schedule_can_be_removed_once(story):
    assert story.member.posterity("schedule", "growing.toml", "--remove")["removed"]
    assert [d["name"] for d in story.prefect("/deployments/filter", {})] == ["doomed"]
    assert "has no schedule" in story.member.refusal("schedule", "growing.toml", "--remove")
