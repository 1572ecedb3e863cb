"""`ensue import resend`."""

from contextlib import closing
from dataclasses import asdict
from typing import Annotated, Any

import typer

from ensue.cli.online import PANEL, connected
from ensue.cli.output import AsJson, fail, failing_on, print_json, print_table, say

commands = typer.Typer()
sources = typer.Typer(help="Move in from another service.", no_args_is_help=True)
commands.add_typer(sources, name="import", rich_help_panel=PANEL)

_AGAIN = "The import stopped. What was copied stays, and it is safe to run again."


@sources.command()
def resend(
    api_key: Annotated[str, typer.Option(envvar="RESEND_API_KEY", help="A Resend key with full access.")] = "",
    api_url: Annotated[str, typer.Option(envvar="RESEND_API_URL", help="Resend's API.")] = "https://api.resend.com",
    as_json: AsJson = False,
) -> None:
    """Copy a Resend account: opt-outs first, and automations left off. It is safe to run again."""
    from rich.console import Console

    from ensue.client import ClientError
    from ensue.resend.moving.account import Account, AccountError
    from ensue.resend.moving.copying import Copy

    if not api_key.strip():
        fail("There is no Resend key. Set RESEND_API_KEY, or give --api-key.")
    with connected() as client, failing_on(AccountError), closing(Account(api_url, api_key)) as account:

        def deliver(kind: str, items: list[dict[str, Any]]) -> Any:
            return client.request("POST", f"/moving/resend/{kind}", items, retry=True)

        deliver("suppressions", [])  # so that a wrong server or key shows before the account is read
        stopped = None
        with Console(stderr=True).status("Reading the account") as status:
            copy = Copy(account, deliver, lambda kind, done: status.update(f"{kind}: {done:,}"))
            try:
                copy.run()
            except (AccountError, ClientError) as error:
                stopped = str(error)
    report = copy.report
    if as_json:
        print_json(asdict(report) | {"stopped": stopped})
    else:
        rows = ((kind, f"{count:,}", f"{report.unchanged[kind]:,}") for kind, count in report.copied.items())
        print_table(("", "Copied", "Unchanged"), rows, "")
        for problem in report.problems:
            say(f"{problem['kind']}: {problem['name']}: {problem['message']}", error=True)
        if report.copied.get("automations"):
            say("The automations are off. Turn each on here once it is off at Resend.")
    if stopped:
        fail(f"{stopped}\n{_AGAIN}")
    if report.problems:
        raise typer.Exit(1)
