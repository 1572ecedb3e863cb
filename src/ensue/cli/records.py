"""`ensue records`."""

from itertools import islice
from typing import Annotated

import typer

from ensue.cli.online import Limit, connected, read_json
from ensue.cli.output import AsJson, print_json, print_table, say
from ensue.cli.wording import brief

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
