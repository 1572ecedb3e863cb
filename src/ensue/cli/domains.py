"""`ensue domains`."""

from typing import Annotated, Any

import typer

from ensue.cli.online import PANEL, connected, every, path, request
from ensue.cli.output import AsJson, fail, print_json, print_list, say

commands = typer.Typer()
domains = typer.Typer(no_args_is_help=True, help="Set up the domains that mail is sent from.")
commands.add_typer(domains, name="domains", rich_help_panel=PANEL)

Opens = Annotated[bool | None, typer.Option("--opens/--no-opens", help="Track opens.")]
Clicks = Annotated[bool | None, typer.Option("--clicks/--no-clicks", help="Track clicks.")]


@domains.command("add")
def add_domain(name: str, opens: Opens = None, clicks: Clicks = None, as_json: AsJson = False) -> None:
    """Make a DKIM key for a domain, and print the DNS records to publish."""
    body = {"name": name, "open_tracking": opens, "click_tracking": clicks}
    domain = request("POST", "domains", body=body)
    _print_in_full(domain, as_json)
    if not as_json:
        say(f"\nPublish these records, then run: ensue domains verify {domain['name']}")


@domains.command("list")
def list_domains(as_json: AsJson = False) -> None:
    """List sender domains."""
    found = every("domains")
    rows = ((domain["name"], _tracked(domain), domain["checked_at"], _standing(domain)) for domain in found)
    print_list(
        found,
        ("Domain", "Tracks", "Checked", "Status"),
        rows,
        "No domains yet. Try: ensue domains add example.com",
        as_json,
    )


@domains.command("show")
def show_domain(name: str, as_json: AsJson = False) -> None:
    """Print a domain's DNS records, as last checked."""
    _print_in_full(request("GET", "domains", name), as_json)


@domains.command("verify")
def verify_domain(
    name: str,
    nameserver: Annotated[str | None, typer.Option(metavar="IP[:PORT]", help="Ask this nameserver.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check a domain's DNS records. Exits with 1 unless this check finds the DKIM key."""
    domain = request("POST", "domains", name, "verify", body={"nameserver": nameserver})
    _print_in_full(domain, as_json)
    for record in domain["records"]:
        if record["required"] and record["status"] != "verified":
            fail(f"The {record['record']} record of {domain['name']} was not confirmed. {record['detail']}")


@domains.command("trust")
def trust_domain(
    name: str,
    undo: Annotated[bool, typer.Option("--undo", help="Take the mark off again.")] = False,
    as_json: AsJson = False,
) -> None:
    """Mark a domain as signed by your mail relay, so that it sends without a DNS check. Adds it if need be."""
    from ensue.client import ClientError

    with connected() as client:
        try:
            domain = client.request("PATCH", path("domains", name), {"trusted": not undo})
        except ClientError as error:
            if undo or error.status != 404:
                raise
            domain = client.request("POST", "/domains", {"name": name, "trusted": True})
    print_json(domain) if as_json else say(f"{domain['name']}: {_standing(domain)}")


@domains.command("track")
def track_domain(name: str, opens: Opens = None, clicks: Clicks = None, as_json: AsJson = False) -> None:
    """Turn open and click tracking on or off for a domain's mail."""
    domain = request("PATCH", "domains", name, body={"open_tracking": opens, "click_tracking": clicks})
    print_json(domain) if as_json else say(f"{domain['name']} tracks {_tracked(domain)}")


@domains.command("remove")
def remove_domain(name: str, as_json: AsJson = False) -> None:
    """Remove a domain and its key."""
    domain = request("DELETE", "domains", name)
    print_json(domain) if as_json else say(f"{domain['name']}: removed")


@domains.command("reports")
def list_report_urls(as_json: AsJson = False) -> None:
    """Print the secret URLs to which SES and Resend report bounces and complaints."""
    found = request("GET", "report-urls")
    lines = "\n".join(f"{each['connection']}: {each['url']}" for each in found["data"])
    print_json(found) if as_json else say(lines or "There is no ses_reports or resend_reports connection.")


def _standing(domain: dict[str, Any]) -> str:
    if domain["status"] == "verified":
        return "verified; its mail is signed here"
    if domain["may_send"]:
        return "trusted; your relay signs its mail"
    return f"{domain['status'].replace('_', ' ')}; it cannot send real mail"


def _tracked(domain: dict[str, Any]) -> str:
    if domain["open_tracking"] is None:
        return "marketing mail only"
    return " and ".join(f"{what}s" for what in ("open", "click") if domain[f"{what}_tracking"]) or "nothing"


def _print_in_full(domain: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(domain)
        return
    say(f"{domain['name']}: {_standing(domain)}")
    for record in domain["records"]:  # not a table, which would fold the key
        need, status = "required" if record["required"] else "advised", record["status"].replace("_", " ")
        say(f"\n{record['record']} ({need}): {status}. {record['detail']}")
        say(f"  Type:  {record['type']}\n  Name:  {record['name']}\n  Value: {record['value']}")
