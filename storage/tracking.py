"""MLflow as an index of the store: its runs, and its registry of published versions."""

from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, suppress
from datetime import datetime

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from posterity.storage import outbox, registry
from posterity.storage.databases import mlflow_database
from posterity.storage.encoding import Document
from posterity.storage.entries import Entry, child_entries, parent_entry
from posterity.storage.leases import claimed
from posterity.storage.runs import Run, id_of, name_of
from posterity.storage.store import DamagedError, Store

_RUN = "posterity.run"
_COMPLETE = "posterity.complete"
_VERSION = "posterity.version"


class Tracking:
    """Sends a store's pending notes to MLflow. Sending one twice changes nothing.

    MLflow gets what `redacted` leaves of a run's results.
    """

    def __init__(self, store: Store, redacted: Callable[[Document], Document]) -> None:
        self._store, self._redacted = store, redacted
        if uri := outbox.team_uri():
            self._client = MlflowClient(uri, uri)
            self._client.search_experiments(max_results=1)
        else:
            uri = mlflow_database(store)
            with chdir(store.state):  # Opening a database may make a folder for artifacts.
                self._client = MlflowClient(uri, uri)

    def send_pending(self) -> None:
        with claimed(self._store, exclusive=["mlflow"]):
            for path, note in outbox.pending(self._store).items():
                if note["forgotten"]:
                    self._delete(note["run"])
                else:
                    with suppress(DamagedError):  # A damaged run must not hold up the others.
                        self._send(note["run"])
                self._store.files.delete(path)

    def _send(self, key: str) -> None:
        run = Run(self._store, self._store.manifest(key))
        self._logged(run)
        if published := registry.versions(self._store, run.name):
            self._register(run.name, published)

    def _logged(self, run: Run) -> str:
        """Return the id of a run in MLflow, logging it anew unless an attempt was completed."""
        experiment = self._experiment(run.name)
        query = f"tags.`{_RUN}` = '{run.id}' and tags.`{_COMPLETE}` = 'true'"
        if found := self._client.search_runs([experiment], query, max_results=1):
            return str(found[0].info.run_id)
        self._delete(run.manifest.key)
        document = self._redacted(run.document())
        parent = self._log(experiment, parent_entry(document), document, {})
        for entry in child_entries(document):
            self._log(experiment, entry, document, {"mlflow.parentRunId": parent})
        self._client.set_tag(parent, _COMPLETE, "true")
        return parent

    def _log(self, experiment: str, entry: Entry, document: Document, tags: dict[str, str]) -> str:
        provenance = document["provenance"]
        began = int(datetime.fromisoformat(provenance["created"]).timestamp() * 1000)
        ended = began + int(provenance["seconds"] * 1000)
        tags = {**tags, _RUN: document["run"]["id"], "mlflow.user": provenance["user"]}
        run_id = str(self._client.create_run(experiment, began, tags, entry.name).info.run_id)
        # Ended at once, so that an interruption cannot leave it marked as running.
        self._client.set_terminated(run_id, "FAILED" if entry.failed else "FINISHED", ended)
        self._client.log_batch(
            run_id,
            [Metric(key, value, ended, 0) for key, value in entry.metrics.items()],
            [Param(key, value) for key, value in entry.params.items()],
            [RunTag(key, value) for key, value in entry.tags.items()],
            synchronous=True,
        )
        return run_id

    def _delete(self, key: str) -> None:
        experiment = self._client.get_experiment_by_name(name_of(key))
        if experiment is None or experiment.lifecycle_stage != "active":
            return
        query = f"tags.`{_RUN}` = '{id_of(key)}'"
        while found := self._client.search_runs([experiment.experiment_id], query):
            for run in found:
                self._client.delete_run(run.info.run_id)

    def _experiment(self, name: str) -> str:
        with _unless_it_exists():
            if self._client.get_experiment_by_name(name) is None:
                self._client.create_experiment(name)
        experiment = self._client.get_experiment_by_name(name)
        assert experiment
        if experiment.lifecycle_stage != "active":
            self._client.restore_experiment(experiment.experiment_id)
        return str(experiment.experiment_id)

    def _register(self, name: str, published: dict[int, Document]) -> None:
        """Register the missing versions in order, so that MLflow numbers them as the store does."""
        with _unless_it_exists():
            self._client.create_registered_model(name)
        numbers = self._registered(name)
        for version, record in published.items():
            run = Run(self._store, self._store.manifest(record["run"]))
            if (version, run.id) in numbers:
                continue
            run_id = self._logged(run)
            folder = self._store.files.address(run.manifest.key)
            # A server refuses a local path outside its own artifacts.
            source = f"runs:/{run_id}/" if self._store.files.directory else folder
            tags = {_VERSION: version, _RUN: run.id, "posterity.report": run.report}
            created = self._client.create_model_version(name, source, run_id, tags)
            numbers[version, run.id] = created.version
        for alias, version in registry.aliases(self._store, name).items():
            if version in published:  # A later one has a note of its own.
                number = numbers[version, id_of(published[version]["run"])]
                self._client.set_registered_model_alias(name, alias, number)

    def _registered(self, name: str) -> dict[tuple[int, str], str]:
        """Return MLflow's number for each of the store's versions and its run."""
        numbers, token = {}, None
        while True:
            page = self._client.search_model_versions(f"name = '{name}'", page_token=token)
            for found in page:
                if _VERSION in found.tags:
                    numbers[int(found.tags[_VERSION]), found.tags[_RUN]] = found.version
            if not (token := page.token):
                return numbers


@contextmanager
def _unless_it_exists() -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
