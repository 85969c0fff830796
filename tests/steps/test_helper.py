import os

import pytest

from posterity.errors import PosterityError
from posterity.steps.helper import helper


def ask_a_dead_helper():
    with helper("no_such_module", environment=os.environ) as process:
        with pytest.raises(PosterityError, match="No module named no_such_module"):
            process.receive()
        # More than a pipe holds, so that the pipe is broken by the end, with a request unsent.
        process.send("x" * 1_000_000)
        process.send("stop")
        raise TimeoutError


def test_a_dead_helper_does_not_swallow_its_callers_exception():
    with pytest.raises(TimeoutError):
        ask_a_dead_helper()
