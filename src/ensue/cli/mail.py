"""Commands for mail templates and the frequency cap."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ensue.cli.online import PANEL, connected, every, request
from ensue.cli.output import AsJson, fail, failing_on, print_json, print_list, say

commands = typer.Typer()
templates = typer.Typer(no_args_is_help=True, help="Write and publish mail templates.")
commands.add_typer(templates, name="templates", rich_help_panel=PANEL)

Named = Annotated[str, typer.Argument(help="The template's alias or id.")]


def _status(template: dict[str, Any]) -> str:
    is_edited = template["status"] == "published" and template["has_unpublished_versions"]
    return "published, with unpublished edits" if is_edited else str(template["status"])


def _report(template: dict[str, Any], status: str, as_json: bool) -> None:
    if as_json:
        print_json(template)
    else:
        say(f"{template['alias'] or template['id']}: {status}")


def _read(file: Path) -> str:
    try:
        with failing_on(OSError):
            return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        fail(f"{file} is not UTF-8 text. Save it as UTF-8.")


@templates.command("list")
def list_templates(as_json: AsJson = False) -> None:
    """List templates."""
    found = every("templates")
    rows = ((each["id"], each["alias"], _status(each), each["name"]) for each in found)
    print_list(found, ("Id", "Alias", "Status", "Name"), rows, "No templates.", as_json)


@templates.command("show")
def show_template(template: Named) -> None:
    """Print a template and its draft, as JSON."""
    print_json(request("GET", "templates", template))


@templates.command("save")
def save_template(
    template: Named,
    html: Annotated[Path | None, typer.Option(help="A file with the HTML part.")] = None,
    text: Annotated[Path | None, typer.Option(help="A file with the text part.")] = None,
    sender: Annotated[str | None, typer.Option("--from")] = None,
    subject: str | None = None,
    reply_to: str | None = None,
    variable: Annotated[list[str] | None, typer.Option(help="KEY or KEY=fallback. These replace the old ones.")] = None,
    publish: Annotated[bool, typer.Option("--publish", help="Publish it too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Create a template with this alias, or change its draft."""
    declared = [
        {"key": key, "fallback_value": fallback if sign else None}
        for key, sign, fallback in (entry.partition("=") for entry in variable or ())
    ]
    given = {"html": html and _read(html), "text": text and _read(text), "variables": declared or None}
    given |= {"from": sender, "subject": subject, "reply_to": reply_to}
    fields = {name: value for name, value in given.items() if value is not None}
    with connected() as client:
        known = next((each for each in client.each("/templates") if template in (each["id"], each["alias"])), None)
    if known:
        saved = request("PATCH", "templates", known["id"], body=fields)
    else:
        saved = request("POST", "templates", body={"alias": template, **fields})
    if publish:
        saved = request("POST", "templates", saved["id"], "publish")
    _report(saved, _status(saved), as_json)


@templates.command("publish")
def publish_template(template: Named, as_json: AsJson = False) -> None:
    """Make the draft the version that is sent."""
    _report(request("POST", "templates", template, "publish"), "published", as_json)


@templates.command("remove")
def remove_template(template: Named, as_json: AsJson = False) -> None:
    """Remove a template. Steps that name it fail from then on."""
    _report(request("DELETE", "templates", template), "removed", as_json)


@commands.command("frequency-cap", rich_help_panel=PANEL)
def frequency_cap(
    limit: Annotated[int | None, typer.Argument(help="How many mails one address may get.")] = None,
    per: Annotated[str | None, typer.Option(help="In any stretch of this length, such as '7 days'.")] = None,
    skip: Annotated[bool, typer.Option("--skip", help="Skip mail over the cap; otherwise it waits.")] = False,
    off: Annotated[bool, typer.Option("--off", help="Lift the cap.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show or set how much mail that is not transactional one address gets."""
    is_setting = limit is not None or per is not None or skip
    if is_setting and off:
        fail("Give a limit or --off, not both.")
    body = {"limit": limit, "per": per, "on_excess": "skip" if skip else "defer"} if is_setting else None
    cap = request("PUT" if is_setting else "DELETE" if off else "GET", "frequency-cap", body=body)
    if as_json:
        print_json(cap)
    elif cap["limit"] is None:
        say("There is no frequency cap.")
    else:
        rest = "is skipped" if cap["on_excess"] == "skip" else "waits"
        say(f"At most {cap['limit']} per {cap['per']}; the rest {rest}.")
