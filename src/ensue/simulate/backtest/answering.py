"""What an outside call answers in a replay: its recorded result where there is one, and else an assumed one."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, cast

from ensue.catalog.declarations import resolve
from ensue.catalog.outcomes import Fault, FaultKind
from ensue.core.access import Actor
from ensue.engine.context import Call
from ensue.engine.history import unseal
from ensue.engine.workset import OpenRun, Workset
from ensue.features.billing import lookups
from ensue.language.instants import format_instant
from ensue.language.jsoncodec import loads_stored
from ensue.simulate.backtest import revisions
from ensue.simulate.backtest.recording import fingerprint, origin_after, place_of
from ensue.simulate.backtest.tape import RecordedCall, Tape, Try
from ensue.store.tables import RunRow
from ensue.store.transaction import Transaction

_SAME_MOMENT_MS = 300_000  # a read that was recorded within this of now tells of now
_BILLING_READS = ("get_invoice", "get_subscription")
_ASSUMED = "assumed"


@dataclass(slots=True)
class Answer:
    at: int
    outputs: dict[str, Any] = field(default_factory=dict)
    fault: Fault | None = None
    marks: list[str | None] | None = None


class Answerer:
    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self._has_results = tape.has_results()
        self.recorded = 0
        self.assumed: Counter[tuple[str, str, str]] = Counter()  # by automation, step and what was assumed

    def answer(self, tx: Transaction, workset: Workset, run: OpenRun, call: Call, inputs: str) -> Answer:
        due, mark = call.due, fingerprint(inputs)
        place = place_of(_origin(workset, run.row), run.row.automation_id, due.step or "", due.path)
        request = (call.effect.then or call.effect).request
        same = (
            each
            for each in self._tape.calls(place)
            if each.inputs == mark and all(request.get(name, value) == value for name, value in each.facts.items())
        )
        recorded = min(same, key=lambda each: abs(each.tries[0].started_at - tx.now) if each.tries else 0, default=None)
        is_check = call.effect.then is not None
        tries = [each for each in recorded.tries if (each.outcome == "checked") == is_check] if recorded else []
        if is_check or call.action.name in _BILLING_READS:
            # What the read found is a revision on the timeline, so the answer waits for that.
            tries = [each for each in tries if each.outcome in ("success", "checked")]
            near = [each for each in tries if abs(each.finished_at - tx.now) < _SAME_MOMENT_MS]
            at = max(tx.now, near[0].finished_at) if near else tx.now
            if is_check:
                return Answer(at)
            if recorded and near:
                self.recorded += 1
                return Answer(at, _outputs(call, run.row, recorded))
        elif recorded and due.failures < len(tries):
            self.recorded += 1
            return self._as_recorded(tx, run.row, call, recorded, tries[due.failures :])
        try:
            outputs, assumption = _assume(tx, call)
        except Fault as fault:
            return Answer(tx.now, fault=fault)
        if assumption:
            self.assumed[call.automation, due.step or "", assumption] += 1
        return Answer(tx.now, outputs)

    def _as_recorded(
        self, tx: Transaction, run: RunRow, call: Call, recorded: RecordedCall, tries: list[Try]
    ) -> Answer:
        attempt, actor = tries[0], Actor(run.workspace_id, run.id, depth=run.depth + 1)
        for change in self._tape.results(recorded.run_id, attempt) if self._has_results else ():
            revisions.apply(tx, actor, change, derives=True)
        if attempt.outcome == "success":
            return Answer(tx.now, _outputs(call, run, recorded), marks=recorded.marks)
        wait = tries[1].started_at - attempt.finished_at if attempt.was_asked_to_wait and tries[1:] else None
        kind = cast(FaultKind, attempt.outcome)
        return Answer(tx.now, fault=Fault(attempt.error or "", kind, status=attempt.status, retry_after=wait))


def _origin(workset: Workset, run: RunRow) -> str:
    try:
        cause = workset.run(run.workspace_id, run.cause).row if run.cause else None
    except KeyError:  # no run of this replay
        cause = None
    return origin_after(run, _origin(workset, cause) if cause else None)


def _outputs(call: Call, run: RunRow, recorded: RecordedCall) -> dict[str, Any]:
    outputs: dict[str, Any] = loads_stored(unseal(call.services.keyring, run, recorded.outputs) or "{}")
    return outputs


def _assume(tx: Transaction, call: Call) -> tuple[dict[str, Any], str | None]:
    action, request = call.services.catalog.carrier(call.action, call.effect), call.effect.request
    if action.name == "script":  # it has no network, and nothing outside itself to change
        return asyncio.run(resolve(action.sender or "")(call)), None
    if action.name in _BILLING_READS:
        found = lookups.as_stored(tx, call.services, call.due.workspace_id, request["kind"], request["id"])
        return found, "the billing system agreed with the stored record"
    blank = {output.name: request.get(output.name) for output in action.outputs}
    if "charge" in action.tags:  # so the customer pays when they really did, and the rest of the run shows
        return blank | {"status": "failed", "failureReason": _ASSUMED, "skipped": False}, "the charge was declined"
    if "cancellation" in action.tags:
        effective = format_instant(call.effect.about.get("at") or tx.now)
        return blank | {"effectiveDate": effective, "skipped": False, "reason": None}, "it went through"
    if "message" in action.tags:
        return blank | {"id": _ASSUMED, "delivered": True}, "it was delivered"
    if "url" in request:
        return {**blank, "status": 200, "body": {}} | (
            {"headers": {}} if "headers" in blank else {}
        ), "it answered 200 {}"
    return blank, "it succeeded, with empty outputs"
