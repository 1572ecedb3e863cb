"""Correlation keys. A wait and an event that are meant for each other work out the same key."""

from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from typing import Any

from ensue.definition.plan import Listen, Plan, Split, WaitForEvent
from ensue.language.jsoncodec import dumps
from ensue.language.values import identity
from ensue.machine.state import RunState

Shape = tuple[str, ...] | None  # the payload fields that something matches on; None: the subject alone


def shapes(plan: Plan) -> set[tuple[str, Shape]]:
    """The events that a plan can listen for, and how it recognises them."""
    waits = [step for step in plan.steps.values() if isinstance(step, WaitForEvent)]
    listens = [*plan.exit_on, *(listen for step in waits for listen in step.listens)]
    listens += [Listen(step.goal) for step in plan.steps.values() if isinstance(step, Split) and step.goal]
    return {(listen.event_name, None if listen.match is None else tuple(sorted(listen.match))) for listen in listens}


def value_at(data: Any, path: Iterable[str]) -> Any:
    for name in path:
        if not isinstance(data, Mapping):
            return None
        data = data.get(name)
    return data


def _subjects(contact_id: str | None, account_id: str | None) -> list[str]:
    return [kind + subject for kind, subject in (("c:", contact_id), ("a:", account_id)) if subject]


def _pairs(contact_id: str | None, account_id: str | None, *, listening: bool) -> list[str]:
    """Without `match`, an event and a run share a subject and differ in none: a colleague's event does not count."""
    both = dumps([contact_id, account_id])
    if not listening:
        return [both, *_subjects(contact_id, account_id)] if contact_id or account_id else []
    if contact_id and account_id:
        return [both, dumps([contact_id, None]), dumps([None, account_id])]
    return _subjects(contact_id, account_id)


def _keys(event_name: str, subjects: list[str], values: Sequence[tuple[str, Any]]) -> list[str]:
    tail = dumps([event_name, [(field, identity(value)) for field, value in values]])
    return [blake2b((tail + subject).encode(), digest_size=16).hexdigest() for subject in subjects]


def event_keys(
    name: str, contact_id: str | None, account_id: str | None, payload: Mapping[str, Any], wanted: Iterable[Shape]
) -> set[str]:
    pairs, subjects = _pairs(contact_id, account_id, listening=False), [*_subjects(contact_id, account_id), "*"]
    keys: set[str] = set()
    for shape in wanted:
        values = [(field, value_at(payload, field.split("."))) for field in shape or ()]
        if all(value is not None for _, value in values):
            keys.update(_keys(name, pairs if shape is None else subjects, values))
    return keys


def listening_keys(listen: Listen, state: RunState, scope: Mapping[str, Any], now: int) -> list[str]:
    """Raises ValueError where no event could be told to be the run's own."""
    subjects = _subjects(state.contact_id, state.account_id)
    if not subjects and listen.match is None:
        raise ValueError(
            f"the run is about no contact or account, so it cannot tell which '{listen.event_name}' is its own. "
            "Send the trigger with an email or an accountId, or add a 'match'"
        )
    values = []
    for field, expression in sorted((listen.match or {}).items()):
        value = expression.evaluate(scope, now)
        if value is None:
            raise ValueError(f"there is no value to match '{field}' with: {expression.source} is absent")
        values.append((field, value))
    if listen.match is None:
        return _keys(listen.event_name, _pairs(state.contact_id, state.account_id, listening=True), values)
    return _keys(listen.event_name, subjects or ["*"], values)


def latch_key(plan: Plan, state: RunState, name: str, scope: str | None) -> str:
    """A test run shares no latch with any other, and a location none beyond itself."""
    widest = "" if plan.location is None else f"location: {plan.location}"
    shared = {} if state.run.test else {"automation": plan.name, "workspace": widest}
    return owned_latch_key(shared.get(scope or "run", state.id), name)


def owned_latch_key(owner: str, name: str) -> str:
    return _keys("", [f"latch {owner}"], [("name", name)])[0]


def digest_key(plan: Plan, step: str, key: str) -> str:
    return _keys("", [f"digest {plan.name} {step}"], [("key", key)])[0]
