"""`ensue records`."""

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ensue.cli.online import Limit, connected, read_json
from ensue.cli.output import AsJson, failing_on, print_json, print_table, say
from ensue.cli.rejections import Log, rejection_log, show_first_rejections, show_rejections
from ensue.cli.wording import brief

if TYPE_CHECKING:
    from ensue.client import Client
    from ensue.features.fieldwork.record_import.reader import Preview, RecordFile
    from ensue.features.fieldwork.record_import.results import RecordReport

commands = typer.Typer()
records = typer.Typer(help="Invoices, subscriptions and other records.", no_args_is_help=True)
commands.add_typer(records, name="records", rich_help_panel="Records")

Kind = Annotated[str, typer.Argument(help="Such as account, invoice or subscription.")]
_NOT_IN_SUMMARY = ("id", "accountId", "status", "version", "created_at", "updated_at")


@records.command()
def put(
    kind: Kind,
    data: Annotated[str, typer.Argument(help="A record or a list of them: JSON, @FILE, or - for standard input.")],
    baseline: Annotated[bool, typer.Option("--baseline", help="Emit nothing for what has happened.")] = False,
    as_json: AsJson = False,
) -> None:
    """Create or change records, each by its `id`."""
    given = read_json(data, "The data")
    with connected() as client:
        if isinstance(given, dict) and given.get("id") is not None:
            result = client.put_record(kind, given, baseline=baseline)
            text = f"{result['id']}: " + ("ignored, as a newer update is stored" if result["stale"] else "stored")
        else:
            result = client.put_records(kind, given if isinstance(given, list) else [given], baseline=baseline)
            text = ", ".join(f"{count} {name}" for name, count in result.items() if name != "passed_over")
            text += f". {result['passed_over']} past events were not emitted." if result["passed_over"] else ""
    print_json(result) if as_json else say(text)


@records.command("import")
def import_(
    kind: Kind,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="CSV or XLSX, up to 500 MB.")],
    preview: Annotated[bool, typer.Option("--preview", help="Show the columns and first rows; store nothing.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Have the server check every row; store nothing.")] = False,
    mapping: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="COLUMN=FIELD", help="A field, properties.NAME, property or ignore."),
    ] = None,
    defaults: Annotated[
        list[str] | None, typer.Option("--default", metavar="FIELD=VALUE", help="For rows that have none.")
    ] = None,
    dates: Annotated[str | None, typer.Option(metavar="dmy|mdy", help="How to read 3/4/2027.")] = None,
    decimal: Annotated[str | None, typer.Option(metavar=".|,", help="The decimal mark, for reading 1,250.")] = None,
    emit: Annotated[bool, typer.Option("--emit", help="Let the changes start automations.")] = False,
    encoding: Annotated[str, typer.Option(help="Of a CSV file, such as cp1252 or utf-16.")] = "utf-8",
    sheet: Annotated[str | None, typer.Option(help="Of a workbook that has several.")] = None,
    rejected: Annotated[Path | None, typer.Option(help="Write all rejected rows to this CSV file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Create or change records from a file, as a baseline. Exits with 1 if any row is rejected."""
    from ensue.assembly.features import CATALOG
    from ensue.core.errors import Refused
    from ensue.features.fieldwork.record_import.columns import RecordHeadings
    from ensue.features.fieldwork.record_import.reader import RecordFile
    from ensue.features.fieldwork.record_import.values import Values

    with failing_on(Refused, OSError), file.open("rb") as opened:
        headings, values = RecordHeadings(CATALOG, kind, mapping or ()), Values(dates, decimal)
        source = RecordFile(opened, headings, values, defaults=defaults or (), encoding=encoding, sheet=sheet)
        if preview:
            print_json(source.preview()) if as_json else _show_preview(source.preview())
            return
        with rejection_log(rejected, file) as log, connected() as client:
            report = _import(client, kind, source, log, emit=emit, dry_run=dry_run)
    print_json(report) if as_json else _show_report(report, source, rejected, dry_run)
    if report.rejected:
        raise typer.Exit(1)


@records.command("list")
def listed(
    kind: Kind, account: str | None = None, status: str | None = None, limit: Limit = 20, as_json: AsJson = False
) -> None:
    """List records."""
    from ensue.client.client import segment

    with connected() as client:
        found = list(islice(client.each(f"/records/{segment(kind)}", account=account, status=status), limit))
    if as_json:
        print_json({"data": found})
        return
    rows = (
        (
            r["id"],
            r.get("accountId"),
            r.get("status"),
            brief({n: v for n, v in r.items() if v and n not in _NOT_IN_SUMMARY}),
        )
        for r in found
    )
    print_table(("Id", "Account", "Status", "Fields"), rows, "There are none.")


@records.command()
def show(kind: Kind, record_id: Annotated[str, typer.Argument(metavar="ID")], as_json: AsJson = False) -> None:
    """Print one record."""
    with connected() as client:
        found = client.record(kind, record_id)
    rows = (
        (name, value if isinstance(value, str) else brief(value)) for name, value in found.items() if value is not None
    )
    print_json(found) if as_json else print_table(("Field", "Value"), rows, "")


def _import(client: "Client", kind: str, source: "RecordFile", log: Log, **options: bool) -> "RecordReport":
    import msgspec
    from rich.console import Console
    from rich.progress import Progress

    from ensue.features.fieldwork.record_import.results import Imported, RecordReport
    from ensue.language.jsoncodec import dumps

    report, console = RecordReport(), Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Records", total=1)
        for chunk in source.chunks():
            body = dumps([entry.record for entry in chunk.entries]).encode()
            result = msgspec.convert(
                client.request("POST", f"/records/{kind}/import", body, retry=True, **options), Imported
            )
            report.add(result, rejections := chunk.all_rejections(result))
            log(rejections)
            bar.update(task, completed=source.sheet.share_read())
    return report


def _show_preview(preview: "Preview") -> None:
    from ensue.language.jsoncodec import dumps

    print_table(("Column", "Goes to"), ((column.heading, column.target) for column in preview.columns), "")
    say("\n".join(("", *preview.findings)))
    print_table(("Line", "Record"), ((row.line, dumps(row.record)) for row in preview.rows), "No row can be imported.")
    show_rejections(preview.rejections)
    say("\nNothing was stored.")


def _show_report(report: "RecordReport", source: "RecordFile", log: Path | None, dry_run: bool) -> None:
    counts = f"{report.created:,} created, {report.changed:,} changed, {report.unchanged:,} unchanged"
    say(f"{counts}{f', {report.stale:,} stale' if report.stale else ''}, {report.rejected:,} rejected.")
    for finding in source.findings:
        say(finding)
    if report.passed_over:
        say(f"Events that lie more than three days back, and were not emitted: {report.passed_over:,}.")
    show_first_rejections(report, log)
    if any(": it needs '" in row.cause for row in report.rejections):
        say("For a field that the file lacks, add --default FIELD=VALUE, or --map COLUMN=FIELD.")
    if dry_run:
        say("This was a dry run. Nothing was stored.")
