"""Starting each step as soon as what it reads is ready, so that the cores stay busy."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from queue import SimpleQueue
from typing import Any, Protocol

from posterity.steps.document import Outcome, explained
from posterity.steps.graph import Step
from posterity.threads import CORES

# One more fit than cores keeps a chain waiting for each core that falls free.
LOCAL_FITS = CORES + 1
MOST_PAINTERS = min(CORES, 4)


class Future(Protocol):
    """What Prefect's futures and the standard library's have in common."""

    def result(self) -> Any: ...

    def add_done_callback(self, fn: Callable[[Any], None]) -> None: ...


def carry_out(
    steps: Sequence[Step],
    start: Callable[[Step], Future],
    known: Iterable[Outcome] = (),
    fits_at_once: int = LOCAL_FITS,
) -> list[Outcome]:
    """Return each step's outcome. A failure passes to the steps that need it, and to no others.

    Steps with one key are done once, and not at all if their outcome is `known`.
    """
    done = {outcome.step.key: outcome for outcome in known}
    waiting = list(steps)
    running: dict[str, tuple[Step, Future]] = {}
    finished: SimpleQueue[str] = SimpleQueue()

    def has_room(step: Step) -> bool:
        alike = sum(_lane(other) == _lane(step) for other, _ in running.values())
        return alike < {"sample": fits_at_once, "draw": MOST_PAINTERS, "other": 2}[_lane(step)]

    def settle(step: Step) -> bool:
        """Start a step or pass a failure on to it, and return whether it need wait no more."""
        if step.key in done or step.key in running:
            return True
        if not all(key in done for key in step.after):
            return False
        if error := next((done[key].error for key in step.after if done[key].error), None):
            done[step.key] = Outcome(step, error=error)
        elif has_room(step):
            running[step.key] = step, start(step)
            running[step.key][1].add_done_callback(lambda _: finished.put(step.key))
        return step.key in done or step.key in running

    while True:
        waiting = [step for step in waiting if not settle(step)]
        if not running:
            return [replace(done[step.key], step=step) for step in steps]
        key = finished.get()
        done[key] = _outcome(*running.pop(key))


def _lane(step: Step) -> str:
    """Steps queue by what they wait for. Other steps hold Python's lock, so few run at once."""
    return "sample" if step.samples else "draw" if step.kind == "figures" else "other"


def _outcome(step: Step, future: Future) -> Outcome:
    try:
        return Outcome(step, cached=future.result())
    except Exception as error:
        return Outcome(step, error=explained(error))
