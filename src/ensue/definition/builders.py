"""One small function for each type of step, from its checked config to its place in the plan."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ensue.catalog.declarations import DAYS_AFTER, DAYS_BEFORE, Action, TriggerKind
from ensue.definition import controls, grammar, plan
from ensue.definition.config import Config
from ensue.definition.places import Place
from ensue.definition.references import is_engagement, unknown_field
from ensue.definition.values import read_condition, read_listen, read_until
from ensue.language.schedules import Schedule, parse_schedule


def build(config: Config) -> plan.Step:
    if isinstance(config.kind, Action) and config.kind.each:
        return plan.Bulk(**config.common(), action=config.kind, body=f"{config.draft.key}[]")
    if isinstance(config.kind, Action):
        return plan.ActionStep(**config.common(), action=config.kind)
    return _BUILDERS[config.kind.name](config)


def item_of(bulk: plan.Bulk) -> plan.BulkItem:
    action = bulk.action.each
    assert action is not None
    return plan.BulkItem(
        key=bulk.body,
        type=action.name,
        loops=(*bulk.loops, bulk.key),
        within=(*bulk.within, (bulk.key, 0)),
        on_error=plan.OnError("continue"),
        action=action,
    )


def _trigger(config: Config) -> plan.Step:
    place, settings = config.place, config.settings
    scope = config.scope.of_trigger(config.draft)
    ways = [name for name in config.kind.one_of[0] if place.has(name)]
    if len(ways) > 1:
        place.at(ways[1]).report(f"a trigger has '{ways[0]}' or '{ways[1]}', not both; add a second trigger")
    elif ways and ways != ["schedule"] and place.has("timezone"):
        place.at("timezone").report(f"'timezone' goes with 'schedule', not with '{ways[0]}'")
    kind = scope.catalog.triggers.get(ways[0]) if ways else None
    once_per = tuple(settings["once_per"].split(".")) if settings["once_per"] else None
    if once_per and (problem := _once_per_problem(once_per, config)):
        place.at("once_per").report(problem)
    return plan.Trigger(
        **config.common(),
        kind=kind,
        settings=_trigger_settings(kind, place.at(kind.name)) if kind and settings[kind.name] is not None else {},
        event_name=settings["event_name"],
        schedule=_schedule(config),
        condition=read_condition(place, scope),
        once_per=once_per,
        **_offset(config),
    )


def _offset(config: Config) -> dict[str, Any]:
    event = config.scope.catalog.events.get(config.settings["event_name"])
    offset = event.offset if event else None
    for name in (DAYS_BEFORE, DAYS_AFTER):
        if config.place.has(name) and not (offset and offset.setting == name):
            takers = [e.name for e in config.scope.catalog.events.values() if e.offset and e.offset.setting == name]
            config.place.at(name).report(f"'{name}' goes only with {' and '.join(takers)}")
    if offset is None:
        return {}
    days = offset.default if config.settings[offset.setting] is None else config.settings[offset.setting]
    if days < offset.minimum:
        config.place.at(offset.setting).report(f"'{offset.setting}' must be at least {offset.minimum} for this event")
    return {"offset": days, "offset_field": offset.in_payload}


def _trigger_settings(kind: TriggerKind, place: Place) -> dict[str, Any]:
    reported = len(place.problems)
    excused = place.refuse_unknown([field.name for field in kind.settings], f"'{kind.name}'")
    settings = {field.name: place.read(field, excused) for field in kind.settings}
    try:
        if kind.check and len(place.problems) == reported:
            kind.check(settings)
    except ValueError as error:
        place.report(f"'{kind.name}' is not valid: {error}")
    return settings


def _once_per_problem(path: tuple[str, ...], config: Config) -> str | None:
    if path[0] in plan.RECORD_NAMES:
        return None
    if path[0] in ("event", "trigger") and len(path) > 1:
        path = path[2:] if path[:2] == ("trigger", "inputs") else path[1:]
    return unknown_field(config.scope.of_trigger(config.draft).payload, path, config.place)


def _schedule(config: Config) -> Schedule | None:
    if not config.place.has("schedule"):
        return None
    try:
        return parse_schedule(config.settings["schedule"], config.settings["timezone"] or "UTC")
    except ValueError as error:
        config.place.at("schedule").report(f"'schedule' is not valid: {str(error).removeprefix('schedule: ')}")
        return None


def _condition(config: Config) -> plan.Step:
    condition = read_condition(config.place, replace(config.scope, email=True))
    if condition is None:
        return plan.ConditionStep(**config.common())
    met, not_met = config.paths(controls.THEN.connection), config.paths(controls.ELSE.connection)
    email_step = config.settings["email_step"]
    if email_step is not None:
        sender = config.scope.outline.by_key.get(email_step)
        if not (sender and sender.kind and sender.kind.name == "send_email" and config.scope.readable & sender.bit):
            config.place.at("email_step").report(
                f"'email_step' must be the key of an earlier send_email step, not '{email_step}'"
            )
    reads_email = any(is_engagement(reference.path) for reference in condition.references)
    return plan.ConditionStep(
        **config.common(), condition=condition, met=met, not_met=not_met, reads_email=reads_email, email_step=email_step
    )


def _split(config: Config) -> plan.Step:
    weights = config.place.at("weights").value or {"a": 1, "b": 1}
    for arm in controls.VARIANTS:
        if isinstance(weights, dict) and arm.name not in weights and config.draft.arms.get(arm):
            config.draft.place.at(arm.name).report(f"the variant '{arm.name}' needs a share in 'weights'")
    a, b, c, d = (config.paths(arm.connection) for arm in controls.VARIANTS)
    return plan.Split(**config.common(), goal=config.settings["goal"], a=a, b=b, c=c, d=d)


def _delay(config: Config) -> plan.Step:
    place = config.place
    if place.has("unit") and place.has("duration"):
        duration = {"duration": place.value["duration"], "unit": place.value["unit"]}
        place = replace(place, source=replace(place.source, value={"duration": duration}))
    return plan.Delay(**config.common(place))


def _wait_for_event(config: Config) -> plan.Step:
    return plan.WaitForEvent(
        **config.common(),
        listens=_listens(config),
        since_trigger=config.settings["since"] == "trigger",
        received=config.paths(controls.RECEIVED.connection),
        timed_out=config.paths(controls.TIMED_OUT.connection),
    )


def _listens(config: Config) -> tuple[plan.Listen, ...]:
    place, scope = config.place, config.scope
    if not config.settings["events"]:
        if config.settings["events"] == []:
            place.at("events").report("'events' needs at least one event")
        return (read_listen(place, config.settings["event_name"], scope),)
    if place.has("event_name"):
        place.at("events").report("a wait has 'event_name' or 'events', not both")
    listens: dict[str, plan.Listen] = {}
    for entry in place.at("events").entries("'events'"):
        if isinstance(entry.value, dict):
            excused = entry.refuse_unknown(grammar.names(grammar.LISTEN), "an entry of 'events'")
            # The step's own match and condition hold for each entry that has none.
            shared = {name: place.value[name] for name in ("match", "condition") if place.has(name)}
            merged = replace(entry, source=replace(entry.source, value=shared | entry.value))
            listen = read_listen(merged, entry.read(grammar.EVENT_NAME, excused), scope)
        else:
            listen = read_listen(place, entry.value if entry.fits(grammar.EVENT_NAME) else None, scope)
        if listens.setdefault(listen.event_name, listen) is not listen:
            entry.report(f"'events' names '{listen.event_name}' twice")
    return tuple(listens.values())


def _wait_for_latch(config: Config) -> plan.Step:
    received, timed_out = config.paths(controls.RECEIVED.connection), config.paths(controls.TIMED_OUT.connection)
    return plan.WaitForLatch(**config.common(), received=received, timed_out=timed_out)


def _wait_for_form(config: Config) -> plan.Step:
    received, timed_out = config.paths(controls.RECEIVED.connection), config.paths(controls.TIMED_OUT.connection)
    return plan.WaitForAnswer(**config.common(), received=received, timed_out=timed_out)


def _wait_for_approval(config: Config) -> plan.Step:
    def if_written(arm: controls.Arm) -> plan.Paths | None:
        """What comes after an approval must not happen without one, unless the author says so."""
        exits = config.draft.exits
        is_own = exits.get(arm.connection) and exits[arm.connection] is not exits.get(controls.DEFAULT_EXIT)
        return config.paths(arm.connection) if is_own or config.draft.place.has(arm.name) else None

    return plan.WaitForAnswer(
        **config.common(),
        received=config.paths(controls.APPROVED.connection),
        rejected=if_written(controls.REJECTED),
        timed_out=if_written(controls.TIMED_OUT),
    )


def _call(config: Config) -> plan.Step:
    if config.place.has("latch") and config.place.at("wait").value is True:
        config.place.at("wait").report("a call with a 'latch' is not waited for; wait_for_latch does the waiting")
    return plan.Call(**config.common())


def _for_each(config: Config) -> plan.Step:
    return plan.ForEach(**config.common(), body=next(iter(_first_keys(config)), None))


def _do_until(config: Config) -> plan.Step:
    loop = config.draft
    return plan.DoUntil(
        **config.common(),
        body=next(iter(_first_keys(config)), None),
        until=read_until(config.place.at("until"), config.scope.of_until(loop, config.order)),
        source=loop.source.key if loop.source else None,
    )


def _parallel(config: Config) -> plan.Step:
    return plan.Parallel(**config.common(), branches=_first_keys(config))


def _first_keys(config: Config) -> tuple[str, ...]:
    return tuple(body[0].key for body in config.draft.bodies)


_BUILDERS: dict[str, Callable[[Config], plan.Step]] = {
    controls.TRIGGER.name: _trigger,
    controls.CONDITION_STEP.name: _condition,
    controls.DELAY.name: _delay,
    controls.WAIT_FOR_EVENT.name: _wait_for_event,
    controls.FOR_EACH.name: _for_each,
    controls.DO_UNTIL.name: _do_until,
    controls.PARALLEL.name: _parallel,
    controls.GROUP.name: _parallel,
    controls.STOP.name: lambda config: plan.Stop(**config.common()),
    controls.CALL.name: _call,
    controls.SPLIT.name: _split,
    controls.DIGEST.name: lambda config: plan.Digest(**config.common()),
    controls.SNOOZE.name: lambda config: plan.Delay(**config.common()),
    controls.SET_VARIABLE.name: lambda config: plan.SetVariable(**config.common()),
    controls.WAIT_FOR_APPROVAL.name: _wait_for_approval,
    controls.WAIT_FOR_FORM.name: _wait_for_form,
    controls.WAIT_FOR_LATCH.name: _wait_for_latch,
}
