"""The brakes' gate. It only looks; an effect is counted in the commit of its first attempt, under the same lock."""

from dataclasses import dataclass

from ensue.automations.alerts import raise_alert, resolve_alert
from ensue.automations.brakes import limits
from ensue.automations.brakes.tables import Brake, Counted
from ensue.automations.kinds import kind_of
from ensue.catalog.outcomes import Effect, Ruling
from ensue.engine.context import Context
from ensue.store.ids import next_rank

_BUSY_PAUSE_MS = 200


@dataclass(slots=True)
class _Gauge:
    """A brake as this transaction sees it. It has the lock, so no other changes these."""

    brake: Brake
    used: int
    is_engaged: bool


def gate(context: Context, effect: Effect) -> Ruling | None:
    tx, run, kind = context.tx, context.state.run, _limited_kind(context, effect)
    if kind is None or (run.test and not run.test.real) or tx.get(Counted, *_key(context)):
        return None
    gauges = _gauges(context, kind)
    if gauges is None:
        return Ruling("defer", f"another process is counting {kind} for the brake", tx.now + _BUSY_PAUSE_MS)
    if effect.released or run.is_ordered(context.place, "send_now"):
        return None
    for gauge in gauges:
        if gauge.is_engaged or gauge.used >= (gauge.brake.most or 0):
            return _hold(context, gauge)
    return None


def count(context: Context, effect: Effect, goes: bool) -> None:
    tx, kind = context.tx, _limited_kind(context, effect)
    if kind is None:
        return
    if goes:
        change = len(tx.insert_new([Counted(*_key(context), kind, context.run.automation_id, tx.now)]))
        for gauge in _applying(context, tx.memo.get(("gauges", context.workspace_id, kind), [])):
            gauge.used += change
    elif tx.get(Counted, *_key(context)):
        tx.delete(Counted, [_key(context)])
        for gauge in tx.memo.get(("gauges", context.workspace_id, kind), []):
            gauge.used = limits.used(tx, gauge.brake)


def _hold(context: Context, gauge: _Gauge) -> Ruling:
    brake = gauge.brake
    limit = f"the brake of {brake.most:,} {brake.kind} per {brake.per}"
    if not gauge.is_engaged:
        gauge.is_engaged = True
        _alert(context, brake, limit)
    # The key sorts in order of arrival, so the index of holds is the brake's queue.
    key = f"{limits.hold_prefix(brake)}{context.tx.now:015} {next_rank():020}"
    return Ruling("hold", f"held by {limit}, until a person releases or discards it", key=key, for_person=True)


def _alert(context: Context, brake: Brake, limit: str) -> None:
    tx, key = context.tx, limits.alert_key(brake)
    name = context.services.registry.name_of(brake.workspace_id, context.run.automation_id)
    text = f"'{name}' has reached {limit}. More are held until a person releases or discards them: ensue brakes held"
    resolve_alert(tx, brake.workspace_id, limits.ALERT, key)  # one still stands if the runs that it held just ended
    raise_alert(tx, brake.workspace_id, limits.ALERT, key, text)


def _limited_kind(context: Context, effect: Effect) -> str | None:
    """The effect's kind, if a brake applies to it. The brakes are read once in a transaction."""
    tx, run, key = context.tx, context.run, ("brakes", context.workspace_id)
    if key not in tx.memo:
        tx.memo[key] = {(brake.kind, brake.automation_id) for brake in limits.in_force(tx, run.workspace_id)}
    assert context.action is not None
    kind = kind_of(context.services.catalog.carrier(context.action, effect))
    return kind if (kind, "") in tx.memo[key] or (kind, run.automation_id) in tx.memo[key] else None


def _gauges(context: Context, kind: str) -> list[_Gauge] | None:
    tx, workspace_id = context.tx, context.workspace_id
    key = "gauges", workspace_id, kind
    if key not in tx.memo:
        # This late in a transaction, waiting for a lock could deadlock.
        if not tx.try_lock([limits.lock_name(workspace_id, kind)]):
            return None
        brakes = [brake for brake in limits.in_force(tx, workspace_id) if brake.kind == kind]
        tx.memo[key] = [_Gauge(brake, limits.used(tx, brake), limits.is_engaged(tx, brake)) for brake in brakes]
    return _applying(context, tx.memo[key])


def _applying(context: Context, gauges: list[_Gauge]) -> list[_Gauge]:
    return [gauge for gauge in gauges if gauge.brake.automation_id in ("", context.run.automation_id)]


def _key(context: Context) -> tuple[int, str, str, str]:
    return context.workspace_id, context.run.id, *context.place
