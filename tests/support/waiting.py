"""Wait for what another process does."""

import time


def wait_for(condition, what, seconds=300):
    """Return the first true value of `condition()`. The limit allows for a very busy machine."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.25)
    return value
