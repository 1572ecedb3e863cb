"""Commands that start runs and step in on them."""

import time
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ensue.cli.online import connected, read_json
from ensue.cli.output import AsJson, fail, print_json, say
from ensue.cli.runs import show_run
from ensue.cli.wording import decision_text

if TYPE_CHECKING:
    from ensue.client import Client

commands = typer.Typer()
_PANEL = "Runs"
_FOLLOW_S = 30

Run = Annotated[str, typer.Argument(metavar="RUN")]
Payload = Annotated[str, typer.Option("--payload", "-p", help="JSON, @FILE, or - for standard input.")]
Iteration = Annotated[str, typer.Option(help="Inside a loop, which pass, such as 2 or 2.0.")]

_ACTIONS = {
    "wake": "End the delays and snoozes of runs, and make their retries due now.",
    "time_out": "End the waits of runs, as if their time were up.",
    "halt": "End runs where they stand.",
    "cancel": "End runs, but only those that are snoozed.",
    "retry": "Go on with failed runs from the step that failed.",
    "acknowledge": "Say that you have looked at a run's unknown outcomes, so that its charges and cancellations go on.",
    "dismiss": "Take failed runs off the list of what needs attention. They can still be retried.",
}


def _add_action(action: str, summary: str) -> None:
    @commands.command(action.replace("_", "-"), help=summary, rich_help_panel=_PANEL)
    def act(
        run_ids: Annotated[
            list[str] | None, typer.Argument(metavar="[RUN]...", help="Or choose by the options.")
        ] = None,
        status: str | None = None,
        automation: str | None = None,
        contact: str | None = None,
        account: str | None = None,
        as_json: AsJson = False,
    ) -> None:
        with connected() as client:
            choice = {"status": status, "automation": automation, "contact": contact, "account": account}
            result = client.act_on_many(action, ids=run_ids or None, **choice)
        if as_json:
            print_json(result)
        else:
            for refusal in result["refusals"]:
                say(f"{refusal['run_id']}: {refusal['reason']}", error=True)
            say(f"{result['done']} done, {result['refused']} refused")
        raise typer.Exit(1 if result["refused"] else 0)


for _action in _ACTIONS.items():
    _add_action(*_action)


@commands.command(rich_help_panel=_PANEL)
def run(
    name: str, payload: Payload = "{}", email: str | None = None, trigger: str | None = None, as_json: AsJson = False
) -> None:
    """Run an automation now."""
    with connected() as client:
        _show_decision(client.run_now(name, read_json(payload, "The payload"), email=email, trigger=trigger), as_json)


@commands.command(rich_help_panel=_PANEL)
def enrol(
    name: str,
    contact: Annotated[str | None, typer.Option(help="An id, an email or a phone.")] = None,
    account: str | None = None,
    record: Annotated[str | None, typer.Option(help="The id of the estimate, job or other record.")] = None,
    trigger: str | None = None,
    payload: Payload = "{}",
    again: Annotated[str | None, typer.Option(metavar="ID", help="Any new text enrols it once more.")] = None,
    as_json: AsJson = False,
) -> None:
    """Start an automation for one customer or record."""
    subject = {"contact": contact, "account": account, "record": record}
    with connected() as client:
        found = client.enrol(name, **subject, trigger=trigger, payload=read_json(payload, "The payload"), id=again)
    print_json(found) if as_json else say(f"{'Started' if found['is_new'] else 'Already enrolled'}: {found['run_id']}")


@commands.command(rich_help_panel=_PANEL)
def replay(
    event_id: Annotated[str, typer.Argument(metavar="EVENT")], automation: str | None = None, as_json: AsJson = False
) -> None:
    """Deliver a stored event, such as a webhook's, to an automation again."""
    with connected() as client:
        _show_decision(client.replay(event_id, automation), as_json)


@commands.command("test-run", rich_help_panel=_PANEL)
def test_run(
    name: str,
    payload: Payload = "{}",
    email: str | None = None,
    trigger: str | None = None,
    version: Annotated[int | None, typer.Option(help="The latest by default, draft or not.")] = None,
    force: Annotated[list[str] | None, typer.Option(metavar="STEP=BRANCH", help="Take this branch.")] = None,
    outputs: Annotated[str, typer.Option(help="JSON: by step, the outputs to assume.")] = "{}",
    real: Annotated[bool, typer.Option("--real", help="Really send and change things.")] = False,
    as_json: AsJson = False,
) -> None:
    """Try an automation on sample data, without waiting or sending. It may be off, or a draft."""
    if not all("=" in each for each in force or ()):
        fail("--force takes STEP=BRANCH, such as is_pro=then.")
    options = {"email": email, "trigger": trigger, "version": version, "outputs": read_json(outputs, "--outputs")}
    forced = dict(each.split("=", 1) for each in force or ())
    with connected() as client:
        _follow(
            client,
            client.test_run(name, read_json(payload, "The payload"), force=forced, real=real, **options),
            as_json,
        )


@commands.command(rich_help_panel=_PANEL)
def restart(
    run_id: Run,
    step: str,
    iteration: Iteration = "",
    test: Annotated[bool, typer.Option("--test", help="As a test run, which sends nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Start a new run that does a step of an ended run, and all after it, again."""
    with connected() as client:
        _follow(client, client.restart(run_id, step, iteration=iteration, test=test), as_json)


@commands.command(rich_help_panel=_PANEL)
def answer(
    run_id: Run,
    step: str,
    values: Annotated[str, typer.Argument(help="approve, reject, or a form's values as JSON.")],
    comment: str | None = None,
    iteration: Iteration = "",
    as_json: AsJson = False,
) -> None:
    """Answer a step that waits for an approval or a form."""
    is_verdict = values in ("approve", "reject")
    given = {"approved": values == "approve", "comment": comment} if is_verdict else read_json(values, "The answer")
    with connected() as client:
        answered = client.answer(run_id, step, given, iteration=iteration)
    print_json(answered) if as_json else say(f"{run_id}: {answered['status']}")


def _show_decision(event: dict[str, Any], as_json: bool) -> None:
    [decision] = event["decisions"]
    print_json(event) if as_json else say(f"{decision['automation']}: {decision_text(decision)}")
    raise typer.Exit(0 if decision["outcome"] == "started" else 1)


def _follow(client: "Client", started: dict[str, Any], as_json: bool) -> None:
    deadline = time.monotonic() + _FOLLOW_S
    while (found := client.run(started["id"]))["status"] == "running" and time.monotonic() < deadline:
        time.sleep(0.1)
    print_json(found) if as_json else show_run(found)
    raise typer.Exit(1 if found["status"] == "error" else 0)
