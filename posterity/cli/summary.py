"""A run's short summary, for `run` and `show`."""

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from posterity.cli.terminal import print_block, styled
from posterity.plots.notation import interval_name
from posterity.posterior.documents import Document
from posterity.report.findings import Topic, cautions, findings, look_sentence, models_left_out
from posterity.report.prose import counted


def print_summary(document: Document, console: Console) -> None:
    """Show the findings, then what should stop a reader trusting them, then the report's path."""
    run = document["run"]
    rows = counted(document["data"]["rows"], "row")
    console.print(
        styled(f"\n{run['name']}", "bold").append(f": run {run['id']}, {rows}", "not bold")
    )
    if run.get("reused"):
        console.print(styled("Nothing has changed, so this is the earlier run.", "dim"))
    summary = document["analysis"]["summary"]
    interval = interval_name(summary["interval"], summary["probability"])
    console.print(styled(f"Estimates are posterior means [{interval}].", "dim"))
    for topic in findings(document):
        _print_topic(console, topic, topic.title, "cyan")
    for note in filter(None, [models_left_out(document), look_sentence(document)]):
        console.print(styled(f"\n{note}"))
    for topic in cautions(document):
        _print_topic(console, topic, f"Caution: {topic.title}", "yellow")
    console.print(styled("\nReport: ", "bold") + styled(run["report"], "not bold"), soft_wrap=True)


def _print_topic(console: Console, topic: Topic, title: str, colour: str) -> None:
    console.print(styled(f"\n{title}", f"bold {colour}"))
    bullets = Table.grid(padding=(0, 1))
    bullets.add_column()
    bullets.add_column(overflow="fold")
    for finding in topic.findings:
        text = styled(finding.text)
        if finding.label:
            text = Text.assemble(styled(f"{finding.label}: ", "bold"), text)
        elif finding.detail:
            text += styled(f" {finding.detail}", "dim")
        if finding.flag:
            text += styled(f" ({finding.flag})", "yellow")
        bullets.add_row("-", text)
        for item in finding.items:
            bullets.add_row("", Padding.indent(styled(item), 2))
    print_block(console, bullets)
