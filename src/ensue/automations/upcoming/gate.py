"""The gate at which a run meets what a person has said about one of its effects."""

from ensue.catalog.outcomes import Effect, Ruling
from ensue.engine.context import Context

HOLD_KEY = "person"


def gate(context: Context, effect: Effect) -> Ruling | None:
    order = context.state.run.order_for(context.place)
    if order and order.action == "skip":
        return Ruling("skip", f"skipped by {order.by}")
    if order and order.action == "hold":
        return Ruling("hold", f"held by {order.by}", key=HOLD_KEY, for_person=True)
    return None
