"""Helper processes, which work on another core and never outlive the process that started them.

A helper answers on its standard output with lines of JSON, and ends when its standard input does.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from tempfile import TemporaryFile
from typing import IO, Any

from posterity.errors import PosterityError


class Helper:
    """The starting side of a helper process."""

    def __init__(self, process: "subprocess.Popen[str]", errors: IO[bytes]) -> None:
        assert process.stdin
        assert process.stdout
        self._process, self._errors = process, errors
        self._requests, self._answers = process.stdin, process.stdout

    def send(self, request: object) -> None:
        with suppress(BrokenPipeError):  # The missing answer will say why.
            print(json.dumps(request), file=self._requests, flush=True)

    def receive(self) -> Any:
        """Return the next answer, or raise with the last words of a helper that has died."""
        if line := self._answers.readline():
            return json.loads(line)
        self._errors.seek(0)
        cause = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        raise PosterityError(cause or f"It ended with status {self._process.wait()}.")


@contextmanager
def helper(module: str, *arguments: str, environment: Mapping[str, str]) -> Iterator[Helper]:
    """Run a module as a helper. It is spared Ctrl-C, so that we can still tidy up through it."""
    with TemporaryFile() as errors:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=environment,
            text=True,
            start_new_session=True,
        )
        with process:
            try:
                yield Helper(process, errors)
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                assert process.stdin
                with suppress(BrokenPipeError):  # A request to a dead helper is still unsent.
                    process.stdin.close()


def attend() -> tuple[Callable[[], Any], Callable[[object], None]]:
    """In a helper, return the functions that take the next request and give an answer."""
    requests: SimpleQueue[Any] = SimpleQueue()
    answers, sys.stdout = sys.stdout, sys.stderr

    def listen() -> None:
        for line in sys.stdin:
            requests.put(json.loads(line))
        os.killpg(os.getpid(), signal.SIGKILL)

    threading.Thread(target=listen, daemon=True).start()
    return requests.get, lambda answer: print(json.dumps(answer), file=answers, flush=True)
