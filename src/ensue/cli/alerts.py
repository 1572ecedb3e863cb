"""`ensue alerts`."""

from typing import Annotated, Any

import typer

from ensue.cli.online import PANEL, Limit, request
from ensue.cli.output import AsJson, print_json, print_table, say

commands = typer.Typer()
alerts = typer.Typer(help="List and dismiss alerts, and choose who is mailed.", invoke_without_command=True)
commands.add_typer(alerts, name="alerts", rich_help_panel=PANEL)


@alerts.callback()
def list_alerts(
    context: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help="Also those dismissed or resolved.")] = False,
    limit: Limit = 50,
    as_json: AsJson = False,
) -> None:
    if context.invoked_subcommand:
        return
    page = request("GET", "alerts", status=None if everything else "open", limit=limit)
    if as_json:
        print_json(page)
        return
    rows = ((a["id"], a["status"], a["raised_at"], _with_mail(a)) for a in page["data"])
    print_table(("Alert", "Status", "Raised", "What"), rows, "No alerts.")


def _with_mail(alert: dict[str, Any]) -> str:
    return f"{alert['text']}\nMail: {alert['mail'] or 'not yet'}"


@alerts.command()
def dismiss(alert_id: Annotated[str, typer.Argument(metavar="ALERT")], as_json: AsJson = False) -> None:
    """Take an alert off the list."""
    alert = request("POST", "alerts", alert_id, "dismiss")
    print_json(alert) if as_json else say(f"{alert['id']}: {alert['status']}")


@alerts.command()
def settings(
    mail: Annotated[bool | None, typer.Option("--mail/--no-mail", help="Whether alerts are mailed.")] = None,
    to: Annotated[list[str] | None, typer.Option(help="Mail this address in place of the owners. Repeatable.")] = None,
    owners: Annotated[bool, typer.Option("--owners", help="Mail the owners again.")] = False,
    sender: Annotated[str | None, typer.Option(help="Whom the mail comes from.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show or change who is mailed."""
    given = {"mail": mail, "to": [] if owners else to or None, "sender": sender}
    changes = {name: value for name, value in given.items() if value is not None}
    now = request("PATCH", "alerts", "settings", body=changes) if changes else request("GET", "alerts", "settings")
    if as_json:
        print_json(now)
    else:
        say(
            f"Alerts are mailed to {', '.join(now['to']) or 'the owners'}." if now["mail"] else "Alerts are not mailed."
        )
