"""One small function for each type of step, from its checked config to its place in the plan."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ensue.catalog.declarations import Action, TriggerKind
from ensue.definition import controls, plan
from ensue.definition.config import Config
from ensue.definition.places import Place
from ensue.definition.references import unknown_field
from ensue.definition.values import read_condition, read_listen, read_until
from ensue.language.schedules import Schedule, parse_schedule


def build(config: Config) -> plan.Step:
    if isinstance(config.kind, Action):
        return plan.ActionStep(**config.common(), action=config.kind)
    return _BUILDERS[config.kind.name](config)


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
    )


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
    condition = read_condition(config.place, config.scope)
    if condition is None:
        return plan.ConditionStep(**config.common())
    met, not_met = config.paths(controls.THEN.connection), config.paths(controls.ELSE.connection)
    return plan.ConditionStep(**config.common(), condition=condition, met=met, not_met=not_met)


def _delay(config: Config) -> plan.Step:
    place = config.place
    if place.has("unit") and place.has("duration"):
        duration = {"duration": place.value["duration"], "unit": place.value["unit"]}
        place = replace(place, source=replace(place.source, value={"duration": duration}))
    return plan.Delay(**config.common(place))


def _wait_for_event(config: Config) -> plan.Step:
    return plan.WaitForEvent(
        **config.common(),
        listen=read_listen(config.place, config.settings["event_name"], config.scope),
        since_trigger=config.settings["since"] == "trigger",
        received=config.paths(controls.RECEIVED.connection),
        timed_out=config.paths(controls.TIMED_OUT.connection),
    )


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
    controls.CALL.name: lambda config: plan.Call(**config.common()),
}
