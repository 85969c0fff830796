"""`--open`: showing a report in the browser."""

import tempfile
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from posterity.storage.store import Store

open_option = click.option(
    "--open", "open_report", is_flag=True, help="Open the report in a browser."
)


def open_in_browser(store: "Store", run_id: str) -> None:
    """Open a run's report. One on S3 is first copied to a private temporary folder."""
    from posterity.storage.registry import find_run
    from posterity.storage.runs import REPORT

    run = find_run(store, run_id)
    content, path = store.part(run.manifest, REPORT), Path(run.report)
    if not store.files.directory:
        path = Path(tempfile.mkdtemp(prefix="posterity-"), REPORT)
        path.write_bytes(content)
    if not webbrowser.open(path.as_uri()):
        click.echo(f"No browser was found to open {path}.", err=True)
