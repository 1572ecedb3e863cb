"""`ensue contacts`: importing and exporting."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ensue.cli.online import PANEL, connected
from ensue.cli.output import AsJson, failing_on, print_json, print_table, say
from ensue.cli.rejections import Log, rejection_log, show_first_rejections, show_rejections

if TYPE_CHECKING:
    from ensue.client import Client
    from ensue.features.audience.transfer.reader import Chunk, ContactFile, Preview
    from ensue.features.audience.transfer.results import BulkResult, Report

commands = typer.Typer()
contacts = typer.Typer(help="Import and export contacts.", no_args_is_help=True)
commands.add_typer(contacts, name="contacts", rich_help_panel=PANEL)


@contacts.command("import")
def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="CSV or XLSX, up to 500 MB.")],
    preview: Annotated[bool, typer.Option("--preview", help="Show the columns and first rows; store nothing.")] = False,
    mapping: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="COLUMN=FIELD", help="A field, properties.NAME, property or ignore."),
    ] = None,
    segment: Annotated[str | None, typer.Option(help="Add everyone to this segment, creating it if need be.")] = None,
    trigger: Annotated[bool, typer.Option("--trigger", help="Let the changes start automations.")] = False,
    encoding: Annotated[str, typer.Option(help="Of a CSV file, such as cp1252 or utf-16.")] = "utf-8",
    sheet: Annotated[str | None, typer.Option(help="Of a workbook that has several.")] = None,
    rejected: Annotated[Path | None, typer.Option(help="Write all rejected rows to this CSV file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Create or update contacts from a file. No opt-out is undone. Exits with 1 if any row is rejected."""
    from ensue.core.errors import Refused
    from ensue.features.audience.transfer.reader import ContactFile

    with failing_on(Refused, OSError), ExitStack() as stack:
        source = ContactFile(
            stack.enter_context(file.open("rb")), mapping=mapping or (), encoding=encoding, sheet=sheet
        )
        if preview:
            print_json(source.preview()) if as_json else _show_preview(source.preview())
            return
        log = stack.enter_context(rejection_log(rejected, file))
        with connected() as client:
            report = _import(client, source, segment, trigger, log)
    print_json(report) if as_json else _show_report(report, rejected)
    if report.rejected:
        raise typer.Exit(1)


@contacts.command()
def export(
    segment: Annotated[str | None, typer.Option(help="Only this segment's contacts.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A file, instead of standard output.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Write one JSON object a line.")] = False,
) -> None:
    """Write all contacts as CSV."""
    with connected() as client, ExitStack() as stack:
        blocks = client.download("/contacts/export", segment=segment, format="jsonl" if as_json else "csv")
        first = next(blocks, b"")  # a refusal comes before an earlier export is overwritten
        target = stack.enter_context(output.open("wb")) if output else sys.stdout.buffer
        target.write(first)
        target.writelines(blocks)
        target.flush()


def _import(client: "Client", source: "ContactFile", segment: str | None, trigger: bool, log: Log) -> "Report":
    from ensue.features.audience.transfer.results import Report

    report = Report()
    with _progress_bar() as show:
        for chunk in source.chunks():
            _send(client, chunk.rejected_opt_outs)
            result = _send(client, chunk.contacts, segment=segment, trigger=trigger and not chunk.is_opt_outs)
            rejections = source.rejections(chunk, result)
            report.add(result, rejections)
            log(rejections)
            show(chunk)
    return report


def _send(client: "Client", rows: list[dict[str, Any]], **options: Any) -> "BulkResult":
    import msgspec

    from ensue.features.audience.transfer.results import BulkResult
    from ensue.language.jsoncodec import dumps

    answer = client.request("POST", "/contacts/bulk", dumps(rows).encode(), retry=True, **options) if rows else {}
    return msgspec.convert(answer, BulkResult)


@contextmanager
def _progress_bar() -> Iterator[Callable[["Chunk"], None]]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        opt_outs, rest = bar.add_task("Opt-outs", total=1), bar.add_task("Contacts", total=1)
        yield lambda chunk: bar.update(opt_outs if chunk.is_opt_outs else rest, completed=chunk.progress)


def _show_preview(preview: "Preview") -> None:
    from ensue.language.jsoncodec import dumps

    print_table(("Column", "Goes to"), ((column.heading, column.target) for column in preview.columns), "")
    say("")
    print_table(
        ("Line", "Contact"), ((row.line, dumps(row.contact)) for row in preview.rows), "No row can be imported."
    )
    show_rejections(preview.rejections)
    say("\nNothing was stored.")


def _show_report(report: "Report", log: Path | None) -> None:
    counts = f"{report.created:,} created, {report.updated:,} updated, {report.unchanged:,} unchanged"
    say(f"{counts}, {report.rejected:,} rejected.")
    if report.opt_outs_kept:
        say(f"Marked as subscribed in the file, but left opted out: {report.opt_outs_kept:,}.")
    show_first_rejections(report, log)
