"""Drawing in helper processes. It is most of a quick model's work, and threads share a core."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import lru_cache
from importlib import import_module
from queue import SimpleQueue

from posterity.errors import PosterityError
from posterity.steps.dispatch import MOST_PAINTERS
from posterity.steps.document import explained
from posterity.steps.graph import Step, first_steps
from posterity.steps.helper import Helper, attend, helper
from posterity.steps.job import Job, stored_plan
from posterity.steps.plan import Plan
from posterity.steps.work import Workspace, perform
from posterity.threads import CORES

# A helper takes about as long to start as this many models take to draw.
_MODELS_EACH = 4


def painters_for(plan: Plan) -> int:
    """Return how many helpers would pay their way."""
    keys = [step.key for step in first_steps(plan) if step.kind == "figures"]
    undrawn = len(keys) - len(plan.store.manifests(keys))
    return min(undrawn // _MODELS_EACH, MOST_PAINTERS) if CORES > 1 else 0


@contextmanager
def painters(count: int) -> Iterator[Callable[[Job, Step], bool]]:
    """Yield a function that has the next free helper do a step."""
    free: SimpleQueue[Helper] = SimpleQueue()

    def paint(job: Job, step: Step) -> bool:
        painter = free.get()
        try:
            painter.send([asdict(job), asdict(step)])
            problem = painter.receive()
        finally:
            free.put(painter)
        if problem:
            raise PosterityError(problem)
        return False

    with ExitStack() as stack:
        for _ in range(count):
            free.put(stack.enter_context(helper(__name__, environment=os.environ)))
        yield paint


def _attend() -> None:
    request, answer = attend()
    import_module("posterity.fitting.figures")
    plan_of = lru_cache(maxsize=1)(stored_plan)
    while True:
        job, step = request()
        try:
            perform(Workspace(plan_of(Job(**job))), Step(**step))
        except Exception as error:
            answer(explained(error))
        else:
            answer(None)


if __name__ == "__main__":
    _attend()
