import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from posterity.cli.progress import live_progress
from posterity.cli.terminal import console, table

AWKWARD = "[red]:smile:[/] \x1b[2J\u202e"
SHOWN = r"[red]:smile:[/] \x1b[2J\u202e"


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
        monkeypatch.delenv(name, raising=False)


def test_users_text_is_neither_markup_nor_an_escape_code(capsys):
    console().print(table([AWKWARD], [[AWKWARD]]))
    assert capsys.readouterr().out.splitlines() == [SHOWN, SHOWN]


def test_progress_is_plain_lines_on_standard_error_without_a_terminal(capsys):
    with live_progress() as update:
        for status in ("sampling", "sampling", "done"):
            update(AWKWARD, status)
    assert capsys.readouterr() == ("", f"{SHOWN}: sampling\n{SHOWN}: done\n")


def test_a_terminal_keeps_one_line_for_each_ended_subject(capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")

    def work(number):
        update(f"model {number}", "sampling")
        update(f"model {number}", "failed" if number == 7 else "done")

    with live_progress() as update, ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(20)))
    shown = re.sub(r"\x1b\[[\d;?]*\w", "", capsys.readouterr().err)
    assert len(re.findall(r"✓ model \d+ +done", shown)) == 19
    assert len(re.findall(r"✗ model 7 +failed", shown)) == 1
