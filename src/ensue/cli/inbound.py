"""`ensue triggers`."""

from typing import Annotated, Any

import typer

from ensue.cli.online import PANEL, request
from ensue.cli.output import AsJson, print_json, print_table, say

commands = typer.Typer()


@commands.command(rich_help_panel=PANEL)
def triggers(
    name: str,
    replace_urls: Annotated[bool, typer.Option("--replace-urls", help="Make new URLs; the old stop working.")] = False,
    reset: Annotated[str | None, typer.Option(metavar="TRIGGER", help="Have this poll take a new baseline.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show an automation's triggers, with their secret URLs and the state of their polls."""
    ours = "automations", name, "triggers"
    if reset:
        request("POST", *ours, reset, "reset")
    found = request("POST", *ours, "replace-urls") if replace_urls else request("GET", *ours)
    if as_json:
        print_json(found)
        return
    rows = ((trigger["key"], trigger["kind"], _note(trigger)) for trigger in found["data"])
    print_table(("Trigger", "Kind", "Note"), rows, f"'{name}' has no active triggers.")
    for trigger in found["data"]:
        if trigger["url"]:  # outside the table, which would fold it
            say(f"\n{trigger['key']}: {trigger['url']}")
        for skipped in trigger["poll"]["skipped"] if trigger["poll"] else ():
            say(f"{trigger['key']} skipped at {skipped['at']}: {skipped['reason']}")


def _note(trigger: dict[str, Any]) -> str:
    poll = trigger["poll"]
    if poll is None:
        return "not polled yet" if trigger["kind"] == "poll" else trigger["event_name"] or ""
    following = f"next at {poll['next_at']}" if poll["next_at"] else "off"
    if poll["error"]:
        return f"failing: {poll['error']}; {following}"
    if not poll["has_baseline"]:
        return f"no baseline yet; {following}"
    return f"{poll['records']} records and {poll['events']} events at {poll['polled_at']}; {following}"
