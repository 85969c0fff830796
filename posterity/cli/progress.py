"""What each model is doing, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock

from rich.console import Console, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from posterity.cli.terminal import console, styled

_ENDINGS = {"done": ("✓", "green"), "cached": ("✓", "green"), "failed": ("✗", "red")}
_MOST_LINES = 12
_NAME_WIDTH = 24


@contextmanager
def live_progress() -> Iterator[Callable[[str, str], None]]:
    """Yield a function of a subject and its new status, which any thread may call.

    A status that starts with "done", "cached" or "failed" is the subject's last.
    """
    screen = console(stderr=True)
    if not screen.is_interactive:
        yield _Log(screen).update
        return
    board = _Board(screen)
    with Live(board, console=screen, refresh_per_second=8, transient=True, redirect_stdout=False):
        yield board.update


class _Log:
    """A plain line for each change of status."""

    def __init__(self, screen: Console) -> None:
        self._screen = screen
        self._statuses: dict[str, str] = {}

    def update(self, subject: str, status: str) -> None:
        if self._statuses.get(subject) != status:
            self._statuses[subject] = status
            self._screen.print(styled(f"{subject}: {status}"), soft_wrap=True)


class _Board:
    """A moving line for each subject at work, below a lasting one for each that has ended."""

    def __init__(self, screen: Console) -> None:
        self._screen = screen
        self._spinner = Spinner("dots", style="cyan")
        self._lock = Lock()
        self._working: dict[str, tuple[float, str]] = {}

    def update(self, subject: str, status: str) -> None:
        ending = next((mark for word, mark in _ENDINGS.items() if status.startswith(word)), None)
        with self._lock:
            started, _ = self._working.get(subject, (time.monotonic(), ""))
            self._working[subject] = started, status
            if ending:
                del self._working[subject]
        if ending:
            self._screen.print(_lines([(Text(*ending), subject, status)]))

    def __rich__(self) -> RenderableType:
        with self._lock:
            working = list(self._working.items())
        lines: list[tuple[RenderableType, str, str]] = [
            (self._spinner, subject, f"{status} ({time.monotonic() - started:.0f} s)")
            for subject, (started, status) in working[:_MOST_LINES]
        ]
        if len(working) > _MOST_LINES:
            lines.append(("", f"{len(working) - _MOST_LINES} more", ""))
        return _lines(lines)


def _lines(lines: list[tuple[RenderableType, str, str]]) -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(width=1)
    grid.add_column(min_width=_NAME_WIDTH, overflow="fold")
    for mark, subject, status in lines:
        grid.add_row(mark, styled(subject, "bold"), styled(status, "dim"))
    return grid
