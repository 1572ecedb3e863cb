"""Answering a step that waits for an approval or a form, by its link or through the API."""

from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct

from ensue.automations import control
from ensue.catalog.forms import read_form
from ensue.core import links
from ensue.core.access import Actor
from ensue.core.errors import Invalid, NotFound, WrongState
from ensue.core.keyring import Keyring
from ensue.engine.cycle import Cycle
from ensue.engine.history import ANSWER_LINK
from ensue.language.jsoncodec import loads_stored
from ensue.machine.messages import Completed
from ensue.machine.state import LIVE, Place
from ensue.store.tables import RunRow, StepRow
from ensue.store.transaction import Transaction

_COMMENT = [{"name": "comment"}]
_NOT_OPEN = {
    "early": "The run has not reached this step.",
    "answered": "This has been answered already.",
    "closed": "This is no longer waiting for an answer.",
}


class InvalidAnswers(Invalid):
    def __init__(self, errors: dict[str, str]) -> None:
        super().__init__(" ".join(f"'{name}': {error}" for name, error in errors.items()))
        self.errors = errors


class Question(Struct):
    state: Literal["early", "open", "answered", "closed"]
    kind: Literal["approval", "form"] = "form"
    title: str = ""
    description: str | None = None
    fields: list[dict[str, Any]] = []
    strand_id: str | None = None


def question(tx: Transaction, keyring: Keyring, token: str) -> Question:
    workspace_id, run_id, key, path = links.read(keyring, ANSWER_LINK, token)
    return _question(tx, workspace_id, run_id, (key, path))


def answer_by_link(cycle: Cycle, token: str, values: Mapping[str, Any]) -> None:
    workspace_id, run_id, key, path = links.read(cycle.services.keyring, ANSWER_LINK, token)
    answer(cycle, Actor(workspace_id, "link"), run_id, (key, path), values)


def answer(cycle: Cycle, actor: Actor, run_id: str, place: Place, values: Mapping[str, Any]) -> None:
    """The first answer before the deadline counts."""
    run = control.open_run(cycle, actor, run_id)
    asked = _question(cycle.tx, actor.workspace_id, run_id, place)
    if asked.state != "open":
        raise WrongState(_NOT_OPEN[asked.state])
    strand = run.state.strand(asked.strand_id or "")
    if strand is None or strand.waiting != "answer" or cycle.tx.now >= (strand.until or 0):
        raise WrongState(_NOT_OPEN["closed"])
    given, errors = read_form(asked.fields or _COMMENT, values)
    if asked.kind == "approval" and not isinstance(values.get("approved"), bool):
        errors["approved"] = "Give true or false."
    if errors:
        raise InvalidAnswers(errors)
    outputs = {"approved": values["approved"], **given} if asked.kind == "approval" else {"values": given}
    cycle.driver.signal(run, Completed(strand.id, {**outputs, "by": actor.name}))


def _question(tx: Transaction, workspace_id: int, run_id: str, place: Place) -> Question:
    run, step = tx.get(RunRow, workspace_id, run_id), tx.get(StepRow, workspace_id, run_id, *place)
    if run is None:
        raise NotFound("This link has expired.")
    if step is None:
        return Question("early" if run.status in LIVE else "closed")
    if step.type not in ("wait_for_approval", "wait_for_form"):
        raise NotFound(f"The step '{step.key}' waits for no approval or form.")
    inputs, outputs = loads_stored(step.inputs or "{}"), loads_stored(step.outputs or "{}")
    return Question(
        "open" if step.status == "running" else "answered" if outputs.get("received") else "closed",
        "approval" if step.type == "wait_for_approval" else "form",
        inputs.get("title", ""),
        inputs.get("description"),
        inputs.get("fields", []),
        inputs.get("strand"),
    )
