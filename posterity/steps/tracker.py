"""Keeping MLflow up to date from a helper process, so that it neither slows nor fails a run."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from posterity.errors import PosterityError
from posterity.steps.helper import attend, helper
from posterity.storage import outbox
from posterity.storage.databases import NO_TELEMETRY
from posterity.storage.store import Store

# By default MLflow retries a server that is down for about four minutes.
_IMPATIENCE = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "10"}


@contextmanager
def tracker(store: Store, progress: Callable[[str, str], None]) -> Iterator[Callable[[], None]]:
    """Start the helper, and yield a function that has it send all that is pending."""
    environment = {**_IMPATIENCE, **os.environ, **NO_TELEMETRY}
    with helper("posterity.steps.tracker", store.location, environment=environment) as process:

        def track() -> None:
            progress("MLflow", "recording")
            process.send("send")
            try:
                problem = process.receive()
            except PosterityError as error:
                problem = str(error)
            progress("MLflow", _failure(problem) if problem else "done")

        yield track


def catch_up(store: Store, progress: Callable[[str, str], None]) -> None:
    """Send what is pending, if anything is."""
    if outbox.pending(store):
        with tracker(store, progress) as track:
            track()


def _failure(problem: str) -> str:
    cause = re.sub(r"://\S*@", "://", problem.partition("\n")[0])[:300]
    return f"failed: {cause}. The results are in the store, and the next run will send them again."


def _attend(store: Store) -> None:
    request, answer = attend()
    from posterity.report.sections import without_group_labels
    from posterity.storage.tracking import Tracking

    tracking = Tracking(store, without_group_labels)
    while request():
        try:
            tracking.send_pending()
        except Exception as error:
            answer(str(error) or type(error).__name__)
        else:
            answer(None)


if __name__ == "__main__":
    _attend(Store(sys.argv[1]))
