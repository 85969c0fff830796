import threading
from concurrent.futures import ThreadPoolExecutor

from posterity.errors import PosterityError
from posterity.steps.dispatch import carry_out
from posterity.steps.document import Outcome
from posterity.steps.graph import Step


def outcomes(steps, work, **options):
    with ThreadPoolExecutor(20) as pool:
        return carry_out(steps, lambda step: pool.submit(work, step), **options)


def chain(name):
    return [Step("fit", name, name), Step("summarise", name, f"{name}'", (name,))]


def test_a_failure_reaches_only_the_steps_that_need_it():
    done = []

    def work(step):
        if step.key == "a":
            raise PosterityError("No luck.")
        done.append(step.key)
        return False

    found = outcomes(chain("a") + chain("b"), work)
    assert [outcome.error for outcome in found] == ["No luck.", "No luck.", None, None]
    assert done == ["b", "b'"]


def test_steps_with_one_key_are_done_once_and_known_ones_not_at_all():
    done, steps = (
        [],
        [Step("fit", "a", "same"), Step("fit", "b", "same"), Step("fit", "c", "known")],
    )
    found = outcomes(steps, done.append, known=[Outcome(steps[2], cached=True)])
    assert done == steps[:1]
    assert [outcome.step for outcome in found] == steps


def test_fits_overlap_up_to_their_limit_and_do_not_wait_for_summaries():
    together, lock, last_fit = threading.Barrier(3), threading.Lock(), threading.Event()
    running, counts = set(), []

    def work(step):
        if not step.samples:
            return last_fit.wait(60)
        with lock:
            running.add(step)
            counts.append(len(running))
        together.wait(60)
        with lock:
            running.remove(step)
        if step.key == "8":
            last_fit.set()
        return True

    found = outcomes([step for n in range(9) for step in chain(str(n))], work, fits_at_once=3)
    assert all(outcome.cached for outcome in found)
    assert max(counts) == 3
