"""`ensue why`, and the owners' alerts."""

from typing import Annotated, Any

import typer

from ensue.cli.online import PANEL, Limit, connected, request
from ensue.cli.output import AsJson, print_json, print_table, say

commands = typer.Typer()
alerts = typer.Typer(help="List and dismiss alerts, and choose who is mailed.", invoke_without_command=True)
commands.add_typer(alerts, name="alerts", rich_help_panel=PANEL)

_MOST_PAGES = 100


@commands.command(rich_help_panel=PANEL)
def why(
    customer: Annotated[str, typer.Argument(help="A contact's id, email or phone, or an account's id.")],
    automation: Annotated[str | None, typer.Option(help="Only this automation.")] = None,
    limit: Limit = 50,
    cursor: Annotated[str | None, typer.Option(help="Go on from an earlier answer.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show every decision about a customer in plain words, and what is waited for now."""
    entries: list[dict[str, Any]] = []
    with connected() as client:
        for _ in range(_MOST_PAGES):  # a page about one automation may be short
            page = client.request("GET", "/why", customer=customer, automation=automation, limit=limit, cursor=cursor)
            entries, cursor = entries + page["data"], page["next"]
            if cursor is None or len(entries) >= limit:
                break
    entries.sort(key=lambda entry: entry["at"].removesuffix("Z"), reverse=True)
    if as_json:
        print_json(page | {"data": entries})
        return
    say("{name} ({kind}), times in {timezone}\n".format(**page["customer"]))
    rows = ((e["local_time"], e["automation"], _step(e), _sentence(e)) for e in reversed(entries))
    print_table(("When", "Automation", "Step", "What"), rows, "Nothing is on record.")
    if cursor:
        say(f"\nFor older entries, add: --cursor {cursor}")


def _step(entry: dict[str, Any]) -> str:
    return f"{entry['step']}[{entry['iteration']}]" if entry["iteration"] else entry["step"] or ""


def _sentence(entry: dict[str, Any]) -> str:
    return f"{entry['sentence']} (About {entry['about']}.)" if entry["about"] else str(entry["sentence"])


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
