"""A customer may not have had a notice whose outcome is unknown. So money waits until a person has looked."""

from ensue.catalog.outcomes import Effect, Ruling
from ensue.engine.context import Context


def hold_key(root_id: str) -> str:
    return f"unknown:{root_id}"


def gate(context: Context, effect: Effect) -> Ruling | None:
    if not context.state.run.unseen:
        return None
    reason = f"an earlier step's outcome is unknown. Look at it, then go on with: ensue acknowledge {context.run.id}"
    return Ruling("hold", reason, key=hold_key(context.run.root_id))
