"""What a backtest cannot know, in words. Each is said only where it bears on the documents at hand."""

from collections.abc import Collection, Iterator, Sequence

from ensue.catalog.declarations import Catalog
from ensue.definition.plan import ActionStep, ConditionStep, Plan, WaitForAnswer
from ensue.language.instants import format_instant
from ensue.machine.correlation import shapes
from ensue.simulate.backtest.order import Order

_STORED_ONLY_IF_HEARD = ("contact.", "customer.", "email.", "sms.", "segment.", "topic.")


def names_heard(plans: Sequence[Plan]) -> set[str]:
    started = {trigger.event_name for plan in plans for trigger in plan.triggers if trigger.event_name}
    return started | {name for plan in plans for name, _ in shapes(plan)}


def of_history(order: Order, since: int, kept_from: int) -> Iterator[str]:
    if order.events_file:
        yield "Only the file's events were replayed. A record that was stored later is taken in its first known state."
    elif since < kept_from:
        yield f"History from before {format_instant(kept_from)} is past retention, so events may be missing."
    if order.live and not order.is_on:
        yield "The live version is off. It was replayed as if it were on."
    if order.live:
        yield "Runs that began before the period are left out, and so is what people did to runs by hand."


def of_plans(
    order: Order, catalog: Catalog, plans: Sequence[Plan], main: Sequence[Plan], listened_for: Collection[str]
) -> Iterator[str]:
    """`plans` are the two documents, which are `main`, and those that they call."""
    steps = [step for plan in plans for step in plan.steps.values()]
    actions = [step.action for step in steps if isinstance(step, ActionStep)]
    tags = {tag for action in actions for tag in (action.each or action).tags}
    for name in sorted(names_heard(main)) if not order.events_file else ():
        if name in catalog.events and name.startswith(_STORED_ONLY_IF_HEARD):
            if name in listened_for:
                yield f"'{name}' was stored only while some automation listened for it."
            else:
                yield f"'{name}' is stored only while some automation listens for it, and none does."
    if any(trigger.kind for plan in main for trigger in plan.triggers):
        yield "A webhook, form or poll trigger has only the deliveries that were stored under its key."
    if "message" in tags:
        yield "Templates and settings are as they are now, and an opt-out that has been lifted since is not seen."
    if "mail" in tags:
        yield "A frequency cap does not count what other automations sent during the period."
    if tags & {"charge", "cancellation"}:
        yield "No brake was applied, so the counts include what one would have held for a person."
    if any(action.name.startswith(("lookup_", "collector_", "apply_mapping")) for action in actions):
        yield "Lookup tables and mappings start as they are now, and collectors start empty."
    if any(isinstance(step, ConditionStep) and step.reads_email for step in steps):
        yield "A recorded mail counts as opened or clicked if it is so now, and an assumed one as neither."
    if any(isinstance(step, WaitForAnswer) for step in steps):
        yield "Nobody answers an approval or a form in a backtest."
    if not all(plan.stores_data for plan in main):
        yield "With store_data: false, payloads and results were not kept."
